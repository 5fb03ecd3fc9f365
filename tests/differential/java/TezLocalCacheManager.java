package org.apache.tez.dag.app.launcher;

import java.util.Map;
import org.apache.hadoop.conf.Configuration;

/** Hides Tez's class, which copies Hive's jar for every task. The tasks run in this JVM, which has the jar. */
public class TezLocalCacheManager {
  public TezLocalCacheManager(Map<String, ?> resources, Configuration conf) {}

  public void localize() {}

  public void cleanup() {}
}
