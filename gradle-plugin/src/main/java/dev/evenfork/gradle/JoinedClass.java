package dev.evenfork.gradle;

import dev.evenfork.fork.Reflect;
import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reports the slices of a class under the first one's node, so that the class appears once. */
final class JoinedClass {
  private final Object processor;

  /** Each slice's id for the class. */
  private final Set<Object> ids = new HashSet<>();

  private @Nullable Object firstId;
  private @Nullable Object lastCompletion;

  JoinedClass(Object processor) {
    this.processor = processor;
  }

  void deliver(Method event, Object[] arguments) {
    Object subject = arguments[0];
    Object detail = arguments[1];
    if (event.getName().equals("started")) {
      Object parent = Reflect.call(detail, "getParentId");
      if (ids.contains(parent)) {
        detail = Reflect.ask(detail, "withParentId", firstId);
      } else if (isClass(subject)) {
        Object id = Reflect.ask(subject, "getId");
        ids.add(id);
        if (firstId != null) {
          return;
        }
        firstId = id;
      }
    } else if (ids.contains(subject) && event.getName().equals("completed")) {
      boolean isLater = lastCompletion == null || endOf(detail) > endOf(lastCompletion);
      lastCompletion = isLater ? detail : lastCompletion;
      return;
    }
    Reflect.forward(processor, event, ids.contains(subject) ? firstId : subject, detail);
  }

  void complete() {
    if (lastCompletion != null) {
      Reflect.call(processor, "completed", firstId, lastCompletion);
    }
  }

  private static boolean isClass(Object descriptor) {
    return descriptor.getClass().getSimpleName().equals("DefaultTestClassDescriptor");
  }

  private static long endOf(Object completion) {
    return (Long) Reflect.ask(completion, "getEndTime");
  }
}
