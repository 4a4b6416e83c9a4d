package dev.evenfork.fork;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.util.Arrays;
import java.util.Collection;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A fork's connection to the core: it asks for work and says what happened. Whoever must keep a
 * result and its markers together holds this object's lock.
 */
public final class Link {
  /** This fork takes one class after another; otherwise its first unit is all that it gets. */
  public final boolean pulls;

  /** The tool's failure limit has been reached. */
  public final boolean skipping;

  /** In stock, this JVM would hold more than one class. */
  public final boolean several;

  /** The whole suite, if this fork pulls. */
  public final Classes catalogue;

  public final Witness witness;

  private final Clocks clocks = new Clocks();
  private final Socket socket = new Socket(Proxy.NO_PROXY);
  private final DataInputStream input;
  private final OutputStream output;
  private final Consumer<String> markers;
  private final boolean retries;
  private final @Nullable Tracker tracker;
  private @Nullable Unit unit;
  private int currentClass = Classes.NONE;
  private boolean hasFailure;
  private boolean hasDoubt;
  private boolean retired;

  /**
   * @param ticket the core's port and this fork's token, as {@code port:token}
   * @param markers sends a text down the build tool's channel for results
   */
  public Link(String ticket, Consumer<String> markers) throws IOException {
    this.markers = markers;
    int colon = ticket.indexOf(':');
    InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
    socket.connect(new InetSocketAddress(loopback, Integer.parseInt(ticket.substring(0, colon))));
    socket.setTcpNoDelay(true);
    input = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    output = new BufferedOutputStream(socket.getOutputStream());
    Message hello = new Message("hello").with("token", ticket.substring(colon + 1));
    Message welcome = exchange(hello.with("pid", Clocks.pid()));
    pulls = welcome.flag("pulls");
    skipping = welcome.flag("skipping");
    several = welcome.flag("several");
    retries = welcome.flag("retries");
    catalogue = new Classes(welcome);
    System.setProperty("evenfork.forkNumber", welcome.text("number"));
    tracker = welcome.flag("records") ? new Tracker() : null;
    witness = new Witness(this, clocks, tracker);
    if (welcome.flag("describe")) {
      send(describeJvm(), false);
    }
  }

  private static Message describeJvm() {
    Message jvm = new Message("jvm");
    for (String key : Arrays.asList("home", "specification.version", "vm.name", "vm.info")) {
      jvm.with(key, System.getProperty("java." + key));
    }
    // Surefire has already replaced the usual property.
    return jvm.with(
        "class-path",
        System.getProperty("surefire.real.class.path", System.getProperty("java.class.path")));
  }

  /** Ends the current unit and waits for another; there is none when the fork is to stop. */
  public synchronized @Nullable Unit next() {
    Unit next = nextInLane();
    while (next == null && !isLeaving()) {
      next = nextInLane();
    }
    return next;
  }

  /** Like {@link #next}, but there is also none when the lane has run dry. */
  public synchronized @Nullable Unit nextInLane() {
    if (isLeaving()) {
      return null;
    }
    endUnit();
    Message answer = exchange(new Message("next"));
    retired = answer.verb().equals("retire");
    if (answer.verb().equals("unit")) {
      unit = new Unit(answer);
      markers.accept(Marker.UNIT.text(unit.id));
    }
    return unit;
  }

  /**
   * The tool retries failures only once it has run out of classes, and they belong to this unit.
   */
  private boolean isLeaving() {
    return retired || (unit != null && (!pulls || (retries && hasFailure)));
  }

  /** Takes only these classes until they run out. */
  public void enterLane(Collection<Integer> classes) {
    send(new Message("lane").withAll("class", classes), false);
  }

  public synchronized @Nullable Unit unit() {
    return unit;
  }

  /** Attributes what follows to a class, or to {@link Classes#NONE}. */
  public synchronized void enter(int testClass) {
    if (testClass != currentClass && unit != null) {
      sendFootprint();
      if (tracker != null && testClass != Classes.NONE) {
        tracker.classStarted();
      }
      if (unit.streams && !hasDoubt && currentClass != Classes.NONE) {
        markers.accept(Marker.FINAL.text(unit.id));
      }
      currentClass = testClass;
      markers.accept(Marker.CLASS.text(testClass));
      // Sent at once, so that the core can name the class if the JVM dies in it.
      send(clocks.stamp(withClass(new Message("enter"))), true);
    }
  }

  public synchronized void enterOwnerOf(@Nullable String className) {
    enter(unit == null ? Classes.NONE : unit.classes.ownerOf(String.valueOf(className)));
  }

  public void planned(int testClass, Collection<String> testIds) {
    send(new Message("planned").with("class", testClass).withAll("id", testIds), false);
  }

  /** Puts the methods of the running class up for claims, by unique id and by name. */
  public void offer(
      Collection<String> testIds, Collection<String> names, Collection<String> templateIds) {
    Message offer = clocks.stamp(new Message("offer")).withAll("template", templateIds);
    send(offer.withAll("id", testIds).withAll("method", names), false);
  }

  /** The "id" of the method to run next, and whether it is "shared"; none when all are claimed. */
  public synchronized @Nullable Message claim() {
    Message given = exchange(new Message("claim"));
    return given.all("id").isEmpty() ? null : given;
  }

  /** Whether to run the next invocation of a shared method. */
  public synchronized boolean claimInvocation(@Nullable String invocation) {
    return exchange(new Message("claim-invocation").with("invocation", invocation)).flag("runs");
  }

  public void accounted(String testId) {
    send(new Message("accounted").with("id", testId), false);
  }

  synchronized void report(Message test, Witness.Outcome outcome) {
    boolean failed = outcome == Witness.Outcome.FAILED;
    hasFailure |= failed;
    hasDoubt |= failed || outcome == Witness.Outcome.ASSUMED;
    send(withClass(test), failed);
  }

  /** Says that all went in order. A fork that throws instead leaves its unit unfinished. */
  public synchronized void finish() throws IOException {
    endUnit();
    send(new Message("bye"), true);
    socket.close();
  }

  private void endUnit() {
    if (unit != null) {
      sendFootprint();
      if (tracker != null) {
        tracker.unitEnded();
      }
      markers.accept(Marker.DONE.text(unit.id));
      send(clocks.stamp(new Message("done")), false);
      unit = null;
      currentClass = Classes.NONE;
      hasFailure = false;
    }
  }

  /** What happens between two classes counts for the second, whose extensions start then. */
  private void sendFootprint() {
    if (tracker != null && currentClass != Classes.NONE) {
      send(withClass(tracker.classEnded()), false);
    } else if (tracker != null && unit != null && tracker.hasUnreportedTests()) {
      // Any class of the unit may be what brought tests that belong to none.
      send(tracker.classEnded().withAll("class", unit.classes.ids()), false);
    }
  }

  private Message withClass(Message message) {
    return currentClass == Classes.NONE ? message : message.with("class", currentClass);
  }

  private Message exchange(Message question) {
    send(question, true);
    try {
      return Message.read(input);
    } catch (IOException e) {
      throw lost(e);
    }
  }

  private synchronized void send(Message message, boolean atOnce) {
    try {
      output.write(message.encode());
      if (atOnce) {
        output.flush();
      }
    } catch (IOException e) {
      throw lost(e);
    }
  }

  private static UncheckedIOException lost(IOException cause) {
    return new UncheckedIOException("evenfork: the fork has lost the build", cause);
  }
}
