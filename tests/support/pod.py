"""Does for one container of a manifest what a kubelet would: pod.py MANIFEST POD command|probe [ARGUMENTS...].

It prints the variables and then the words to execute, as arguments for env, each ending in a null byte.
"""

import re
import sys

import yaml


def pod_of(spec):
    return spec if "containers" in spec else pod_of(spec.get("jobTemplate", spec.get("template"))["spec"])


def main(manifest, pod, part, *arguments):
    with open(manifest) as file:
        spec = pod_of(yaml.safe_load(file)["spec"])
    container = spec.get("initContainers", spec["containers"])[0]
    assert container["volumeMounts"] == [{"name": "zklock", "mountPath": "/run/zklock"}]
    assert spec["volumes"] == [{"name": "zklock", "secret": {"secretName": "zklock"}}]
    fields = {"metadata.name": pod, "spec.nodeName": f"node-of-{pod}"}
    variables = {each["name"]: each.get("value") or fields[each["valueFrom"]["fieldRef"]["fieldPath"]]
                 for each in container.get("env", [])}
    if part == "probe":
        words = container["readinessProbe"]["exec"]["command"]
    else:
        words = [re.sub(r"\$\((\w+)\)", lambda found: variables[found[1]], word) for word in container["command"]]
    print(*map("=".join, variables.items()), *words, *arguments, sep="\0", end="\0")


if __name__ == "__main__":
    main(*sys.argv[1:])
