package datafusion.hive;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;

/** A list of added jars, as a class loader, and the added files. */
final class Resources extends URLClassLoader {
  private static final List<Resources> LOADERS = new ArrayList<>();

  /** The path, size and time of each jar, so that one that was built again is loaded again. */
  private List<String> versions = new ArrayList<>();

  private Resources() throws IOException {
    super(new URL[] {new File(".").toURI().toURL()}, Resources.class.getClassLoader());
  }

  /** Classes keep their static state when a jar is added after theirs. */
  static synchronized Resources of(List<String> jars) throws IOException {
    List<String> versions = new ArrayList<>();
    jars.forEach(jar -> versions.add(jar + "\0" + new File(jar).length() + "\0" + new File(jar).lastModified()));
    Resources best = null;
    for (Resources loader : LOADERS) {
      int known = loader.versions.size();
      boolean leads = known <= versions.size() && versions.subList(0, known).equals(loader.versions);
      if (leads && (best == null || known > best.versions.size())) {
        best = loader;
      }
    }
    if (best == null) {
      LOADERS.add(best = new Resources());
    }
    for (String jar : jars.subList(best.versions.size(), jars.size())) {
      best.addURL(new File(jar).toURI().toURL());
    }
    best.versions = versions;
    return best;
  }

  /** Makes a file readable by its bare name, as Hadoop does for a task. */
  static synchronized void link(String file) throws IOException {
    Path target = Paths.get(file).toAbsolutePath(), link = target.getFileName();
    boolean isLink = Files.isSymbolicLink(link);
    if (!target.equals(isLink ? Files.readSymbolicLink(link) : link.toAbsolutePath())) {
      Files.deleteIfExists(link);
      Files.createSymbolicLink(link, target);
    }
  }

  /** Adds the local jars and files that a function asks for. Either list may be null. */
  void require(String[] jars, String[] files) throws IOException {
    for (String jar : jars == null ? new String[0] : jars) {
      addURL(new File(local(jar)).toURI().toURL());
    }
    for (String file : files == null ? new String[0] : files) {
      link(local(file));
    }
  }

  private static String local(String resource) {
    String path = resource.replaceFirst("^file:(//)?", "");
    String name = new File(path).getName();
    if (!new File(path).exists() && !new File(name).exists()) {
      throw new Refusal("it requires " + resource + ", which is not a local file; fetch it with ADD FILE first");
    }
    return new File(path).exists() ? path : name;
  }
}
