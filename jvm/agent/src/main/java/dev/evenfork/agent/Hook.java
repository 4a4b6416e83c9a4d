package dev.evenfork.agent;

import java.io.File;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a hooked method of the JDK is about to do. */
public enum Hook {
  READ_PROPERTY,
  GET_PROPERTIES,
  WRITE_PROPERTY,
  READ_VARIABLE,
  READ_FIELD,
  WRITE_FIELD,
  READ_RESOURCE,
  READ_OWN_RESOURCE,
  NAME_CLASS,
  REFLECT,
  READ_LINE,
  READ_FILE,
  OVERWRITE_FILE,
  UPDATE_FILE,
  LIST_FOLDER,
  MAKE_FOLDER,
  OPEN_STREAM,
  OPEN_RANDOM,
  OPEN_FOR_OUTPUT,
  OPEN_CHANNEL,
  BIND,
  CONNECT,
  START_PROCESS;

  /** The mode that {@code RandomAccessFile} passes for "r". */
  private static final Integer READ_ONLY = 1;

  void record(Object subject, @Nullable Object detail) throws ReflectiveOperationException {
    switch (this) {
      case READ_PROPERTY:
        read(Setting.PROPERTIES.named((String) subject));
        break;
      case GET_PROPERTIES:
        // Probed code reports its own calls.
        if (!Inputs.has("property *") && Caller.isAFramework()) {
          Inputs.noteLasting("property *");
        }
        break;
      case WRITE_PROPERTY:
        Recorder.touch(Setting.PROPERTIES.named((String) subject), Access.OVERWRITE);
        break;
      case READ_VARIABLE:
        read(Setting.VARIABLES.named((String) subject));
        break;
      case READ_FIELD:
      case WRITE_FIELD:
        StaticField field = StaticField.of((Field) subject);
        if (field != null && !field.isConstant()) {
          Recorder.touch(field, this == READ_FIELD ? Access.READ : Access.OVERWRITE);
        }
        break;
      case READ_RESOURCE:
        read(Recorder.intern(new Resource("resource " + subject)));
        break;
      case READ_OWN_RESOURCE:
        // The class of a named module does not ask its loader.
        Inputs.noteRead("resource " + resolve((Class<?>) subject, "" + detail), Caller::ofData);
        break;
      case NAME_CLASS:
        if (!Shape.isJdkName((String) subject)) {
          Inputs.noteLookedAt("class " + subject);
        }
        break;
      case REFLECT:
        Inputs.noteLookedAt(Site.inputOf((Class<?>) subject));
        break;
      case READ_LINE:
        String owner = ((StackTraceElement) subject).getClassName();
        if (!Shape.isJdkName(owner) && !Benign.covers("code " + owner)) {
          Inputs.noteLookedAt("lines " + owner);
        }
        break;
      case MAKE_FOLDER:
        FileState.make(subject);
        break;
      case LIST_FOLDER:
        FileState.list(subject);
        break;
      case BIND:
      case CONNECT:
        if (subject instanceof InetSocketAddress && ((InetSocketAddress) subject).getPort() != 0) {
          recordSocket((InetSocketAddress) subject);
        }
        break;
      case START_PROCESS:
        // Its arguments may be secret.
        List<String> command = ((ProcessBuilder) subject).command();
        if (!command.isEmpty() && command.get(0) != null) {
          String process = "process " + new File(command.get(0)).getName();
          Recorder.touch(process, Access.READ);
          if (Caller.ofProcess() != Caller.MACHINERY) {
            Inputs.note(process);
          }
        }
        break;
      default:
        FileState.touch(subject, accessToFile(detail));
    }
  }

  private static void read(Resource resource) {
    Recorder.touch(resource, Access.READ);
    Inputs.noteRead(resource.name, Caller::ofData);
  }

  private static String resolve(Class<?> base, String name) {
    String folder = base.getName().substring(0, base.getName().lastIndexOf('.') + 1);
    return name.startsWith("/") ? name.substring(1) : folder.replace('.', '/') + name;
  }

  /** Names no host, which may come from a secret. */
  private void recordSocket(InetSocketAddress address) {
    InetAddress host = address.getAddress();
    if (this == BIND) {
      Recorder.touch("port " + address.getPort(), Access.OVERWRITE);
      Inputs.noteLasting("bound " + address.getPort());
    } else if (host != null && (host.isLoopbackAddress() || host.isAnyLocalAddress())) {
      Recorder.touch("port " + address.getPort(), Access.READ);
      if (!Inputs.has("bound " + address.getPort())) {
        Inputs.noteRead("port " + address.getPort(), Caller::ofData);
      }
    } else {
      read(Recorder.intern(new Resource("connection to another host's port " + address.getPort())));
    }
  }

  private Access accessToFile(@Nullable Object detail) {
    switch (this) {
      case OVERWRITE_FILE:
        return Access.OVERWRITE;
      case UPDATE_FILE:
        return Access.UPDATE;
      case OPEN_STREAM:
        boolean appends = Integer.valueOf(1).equals(detail);
        return appends ? Access.UPDATE : Access.OVERWRITE;
      case OPEN_RANDOM:
        return READ_ONLY.equals(detail) ? Access.READ : Access.UPDATE;
      case OPEN_FOR_OUTPUT:
        List<?> given = Arrays.asList(detail == null ? new Object[0] : (Object[]) detail);
        return given.isEmpty() ? Access.OVERWRITE : writing(given);
      case OPEN_CHANNEL:
        Collection<?> options = detail == null ? Arrays.asList() : (Collection<?>) detail;
        boolean writes =
            options.contains(StandardOpenOption.WRITE)
                || options.contains(StandardOpenOption.APPEND);
        return writes ? writing(options) : Access.READ;
      default:
        return Access.READ;
    }
  }

  private static Access writing(Collection<?> options) {
    return options.contains(StandardOpenOption.TRUNCATE_EXISTING)
        ? Access.OVERWRITE
        : Access.UPDATE;
  }
}
