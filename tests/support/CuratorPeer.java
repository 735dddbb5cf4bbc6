// Takes a lock with one of Curator's recipes: CuratorPeer RECIPE PATH TAG. Once it holds, it runs a probe until
// the file TAG.stop exists.
import java.util.concurrent.CountDownLatch;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.framework.recipes.leader.LeaderSelector;
import org.apache.curator.framework.recipes.leader.LeaderSelectorListenerAdapter;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.recipes.locks.InterProcessReadWriteLock;
import org.apache.curator.framework.recipes.locks.InterProcessSemaphoreMutex;
import org.apache.curator.retry.RetryOneTime;

public class CuratorPeer {
  public static void main(String[] arguments) throws Exception {
    String path = arguments[1];
    String tag = arguments[2];
    try (CuratorFramework client =
        CuratorFrameworkFactory.newClient(System.getenv("ZK_DIRECT"), new RetryOneTime(100))) {
      client.start();
      switch (arguments[0]) {
        case "mutex" -> new InterProcessMutex(client, path).acquire();
        case "semaphore" -> new InterProcessSemaphoreMutex(client, path).acquire();
        case "read" -> new InterProcessReadWriteLock(client, path).readLock().acquire();
        case "write" -> new InterProcessReadWriteLock(client, path).writeLock().acquire();
        case "latch" -> {
          LeaderLatch latch = new LeaderLatch(client, path, tag);
          latch.start();
          latch.await();
        }
        default -> awaitSelection(client, path);
      }
      new ProcessBuilder("probe", "log", tag, "until=" + tag + ".stop").start().waitFor();
    }
    System.exit(0);
  }

  private static void awaitSelection(CuratorFramework client, String path) throws InterruptedException {
    CountDownLatch selected = new CountDownLatch(1);
    new LeaderSelector(client, path, new LeaderSelectorListenerAdapter() {
      @Override
      public void takeLeadership(CuratorFramework unused) throws InterruptedException {
        selected.countDown();
        Thread.currentThread().join();
      }
    }).start();
    selected.await();
  }
}
