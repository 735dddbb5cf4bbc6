// The least that a lock command can do with ZooKeeper's C client: floor SERVER COMMAND. It connects, sends
// create and list together, runs the command and closes. It never waits for a holder, and supervises nothing.
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <zookeeper/zookeeper.h>

extern char** environ;

static int failed;
static int listed;

static void on_created(int result, const char* path, const void* data) { failed |= result != ZOK; }

static void on_listed(int result, const struct String_vector* children, const void* data) {
  failed |= result != ZOK;
  listed = 1;
}

int main(int argc, char** argv) {
  zoo_set_debug_level(0);
  zhandle_t* handle = zookeeper_init(argv[1], NULL, 30000, NULL, NULL, ZOO_NO_LOG_CLIENTENV);
  zoo_acreate(handle, "/floor/lock-", "", 0, &ZOO_OPEN_ACL_UNSAFE, ZOO_EPHEMERAL_SEQUENTIAL, on_created,
              NULL);
  zoo_aget_children(handle, "/floor", 0, on_listed, NULL);
  while (!listed) {
    struct pollfd socket;
    struct timeval timeout;
    int wanted;
    zookeeper_interest(handle, &socket.fd, &wanted, &timeout);
    socket.events = POLLIN | (wanted & ZOOKEEPER_WRITE ? POLLOUT : 0);
    poll(&socket, 1, 1000);
    zookeeper_process(handle, (socket.revents & POLLOUT ? ZOOKEEPER_WRITE : 0) |
                                  (socket.revents & ~POLLOUT ? ZOOKEEPER_READ : 0));
  }
  pid_t pid;
  if (failed || posix_spawnp(&pid, argv[2], NULL, NULL, argv + 2, environ) != 0) return 1;
  waitpid(pid, NULL, 0);
  return zookeeper_close(handle) != ZOK;
}
