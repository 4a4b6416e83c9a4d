package dev.evenfork.agent;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** A method of the JDK that reports to the agent on entry. All are the same from Java 8 on. */
final class JdkHook {
  /** In place of a local variable's slot: the hook is passed no such value. */
  static final int NONE = -1;

  private static final String SYSTEM = "java/lang/System";
  private static final String CLASS = "java/lang/Class";
  private static final String FILE = "java/io/File";
  private static final String FILES = "java/nio/file/Files";
  private static final String PATH = "(Ljava/nio/file/Path;";
  private static final String TEXT = "(Ljava/lang/String;";
  private static final String ADDRESS = "(Ljava/net/SocketAddress;";

  private static final Set<String> GLOBALS =
      new HashSet<>(
          Arrays.asList(
              "java/lang/System#in",
              "java/lang/System#out",
              "java/lang/System#err",
              "java/lang/Thread#defaultUncaughtExceptionHandler",
              "java/net/Authenticator#theAuthenticator",
              "java/net/CookieHandler#cookieHandler",
              "java/net/ProxySelector#theProxySelector",
              "java/util/Locale#defaultLocale",
              "java/util/Locale#defaultFormatLocale",
              "java/util/TimeZone#defaultTimeZone"));

  static final List<JdkHook> ALL = new ArrayList<>();
  private static final Set<String> OWNERS = new LinkedHashSet<>();

  static {
    add(Hook.READ_PROPERTY, SYSTEM, "getProperty", TEXT, 0, NONE);
    add(Hook.GET_PROPERTIES, SYSTEM, "getProperties", "()", NONE, NONE);
    add(Hook.WRITE_PROPERTY, SYSTEM, "setProperty clearProperty", TEXT, 0, NONE);
    add(Hook.READ_VARIABLE, SYSTEM, "getenv", TEXT, 0, NONE);
    add(Hook.READ_VARIABLE, SYSTEM, "getenv", "()", NONE, NONE);
    add(Hook.READ_FIELD, "java/lang/reflect/Field", "get getBoolean getInt getLong", "(", 0, NONE);
    add(Hook.WRITE_FIELD, "java/lang/reflect/Field", "set setBoolean setInt setLong", "(", 0, NONE);
    add(Hook.READ_RESOURCE, "java/lang/ClassLoader", "getResource getResources", TEXT, 1, NONE);
    add(Hook.READ_OWN_RESOURCE, CLASS, "getResource getResourceAsStream", TEXT, 0, 1);
    add(Hook.NAME_CLASS, CLASS, "forName", TEXT, 0, NONE);
    // All reflection passes through one of these two.
    add(Hook.REFLECT, CLASS, "reflectionData annotationData", "()", 0, NONE);
    add(Hook.READ_LINE, "java/lang/StackTraceElement", "getLineNumber toString", "()", 0, NONE);

    add(Hook.READ_FILE, "java/io/FileInputStream", "open", TEXT, 1, NONE);
    add(Hook.OPEN_STREAM, "java/io/FileOutputStream", "open", TEXT + "Z", 1, 2);
    add(Hook.OPEN_RANDOM, "java/io/RandomAccessFile", "open", TEXT + "I", 1, 2);
    add(
        Hook.READ_FILE,
        FILE,
        "exists isFile isDirectory length lastModified canRead",
        "()",
        0,
        NONE);
    add(Hook.LIST_FOLDER, FILE, "list listFiles", "(", 0, NONE);
    add(Hook.MAKE_FOLDER, FILE, "mkdir mkdirs", "()", 0, NONE);
    add(Hook.OVERWRITE_FILE, FILE, "delete", "()", 0, NONE);
    add(Hook.UPDATE_FILE, FILE, "createNewFile renameTo", "(", 0, NONE);
    add(Hook.OVERWRITE_FILE, FILE, "renameTo", "(", 1, NONE);

    add(
        Hook.READ_FILE,
        FILES,
        "exists notExists isDirectory isRegularFile isReadable",
        PATH,
        0,
        NONE);
    add(Hook.READ_FILE, FILES, "readAttributes newInputStream copy", PATH, 0, NONE);
    add(Hook.LIST_FOLDER, FILES, "newDirectoryStream", PATH, 0, NONE);
    add(Hook.MAKE_FOLDER, FILES, "createDirectory createDirectories", PATH, 0, NONE);
    add(Hook.OVERWRITE_FILE, FILES, "deleteIfExists", PATH, 0, NONE);
    add(Hook.UPDATE_FILE, FILES, "delete move createSymbolicLink", PATH, 0, NONE);
    add(Hook.OVERWRITE_FILE, FILES, "copy move", PATH + "Ljava/nio/file/Path;", 1, NONE);
    add(Hook.OPEN_FOR_OUTPUT, FILES, "newOutputStream", PATH, 0, 1);
    add(Hook.OPEN_CHANNEL, FILES, "newByteChannel", PATH + "Ljava/util/Set;", 0, 1);
    for (String channel : Arrays.asList("FileChannel", "AsynchronousFileChannel")) {
      add(
          Hook.OPEN_CHANNEL,
          "java/nio/channels/" + channel,
          "open",
          PATH + "Ljava/util/Set;",
          0,
          1);
    }

    for (String socket :
        Arrays.asList(
            "java/net/ServerSocket",
            "java/net/DatagramSocket",
            "sun/nio/ch/ServerSocketChannelImpl",
            "sun/nio/ch/DatagramChannelImpl",
            "sun/nio/ch/AsynchronousServerSocketChannelImpl")) {
      add(Hook.BIND, socket, "bind", ADDRESS, 1, NONE);
    }
    add(Hook.CONNECT, "java/net/Socket", "connect", ADDRESS, 1, NONE);
    add(Hook.CONNECT, "sun/nio/ch/SocketChannelImpl", "connect", ADDRESS, 1, NONE);
    add(Hook.START_PROCESS, "java/lang/ProcessBuilder", "start", "()", 0, NONE);

    for (String global : GLOBALS) {
      OWNERS.add(global.substring(0, global.indexOf('#')));
    }
  }

  final Hook hook;
  final String owner;
  final String method;
  final String descriptorStart;
  final int subjectSlot;
  final int detailSlot;
  volatile boolean isPlaced;

  private JdkHook(
      Hook hook, String owner, String method, String descriptorStart, int subject, int detail) {
    this.hook = hook;
    this.owner = owner;
    this.method = method;
    this.descriptorStart = descriptorStart;
    subjectSlot = subject;
    detailSlot = detail;
  }

  private static void add(
      Hook hook, String owner, String methods, String descriptorStart, int subject, int detail) {
    OWNERS.add(owner);
    for (String method : methods.split(" ", -1)) {
      ALL.add(new JdkHook(hook, owner, method, descriptorStart, subject, detail));
    }
  }

  /** The classes that hold hooks or globals. */
  static Set<String> owners() {
    return OWNERS;
  }

  /** Whether this static field of the JDK is recorded like one of the project's. */
  static boolean isGlobal(String owner, String field) {
    return GLOBALS.contains(owner + "#" + field);
  }
}
