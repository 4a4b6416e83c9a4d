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
  WRITE_PROPERTY,
  READ_VARIABLE,
  READ_FIELD,
  WRITE_FIELD,
  READ_RESOURCE,
  READ_FILE,
  OVERWRITE_FILE,
  UPDATE_FILE,
  LIST_FOLDER,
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
      case WRITE_PROPERTY:
        Access access = this == READ_PROPERTY ? Access.READ : Access.OVERWRITE;
        Recorder.touch(Setting.PROPERTIES.named((String) subject), access);
        break;
      case READ_VARIABLE:
        Recorder.touch(Setting.VARIABLES.named((String) subject), Access.READ);
        break;
      case READ_FIELD:
      case WRITE_FIELD:
        StaticField field = StaticField.of((Field) subject);
        if (field != null && !field.isConstant()) {
          Recorder.touch(field, this == READ_FIELD ? Access.READ : Access.OVERWRITE);
        }
        break;
      case READ_RESOURCE:
        Recorder.touch("resource " + subject, Access.READ);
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
          Recorder.touch("process " + new File(command.get(0)).getName(), Access.READ);
        }
        break;
      default:
        FileState.touch(subject, accessToFile(detail));
    }
  }

  /** Names no host, which may come from a secret. */
  private void recordSocket(InetSocketAddress address) {
    InetAddress host = address.getAddress();
    if (this == BIND) {
      Recorder.touch("port " + address.getPort(), Access.OVERWRITE);
    } else if (host != null && (host.isLoopbackAddress() || host.isAnyLocalAddress())) {
      Recorder.touch("port " + address.getPort(), Access.READ);
    } else {
      Recorder.touch("connection to another host's port " + address.getPort(), Access.READ);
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
