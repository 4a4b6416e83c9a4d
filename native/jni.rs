//! The JNI boundary: four calls, no global state, and panics become Java exceptions.

use ::jni::EnvUnowned;
use ::jni::errors::{Error, ThrowRuntimeExAndDefault};
use ::jni::objects::{JByteArray, JClass};
use ::jni::sys::jlong;

use crate::run::Build;
use crate::wire::Message;

fn answer<'frame>(
    mut env: EnvUnowned<'frame>,
    request: &JByteArray<'frame>,
    respond: impl FnOnce(&Message) -> Message,
) -> JByteArray<'frame> {
    env.with_env(|env| -> Result<_, Error> {
        let bytes = env.convert_byte_array(request)?;
        let request = Message::read(&mut bytes.as_slice(), bytes.len());
        let response = respond(&request.expect("the host encodes whole messages"));
        env.byte_array_from_slice(&response.encode())
    })
    .resolve::<ThrowRuntimeExAndDefault>()
}

/// Answers a request that needs no build.
#[unsafe(no_mangle)]
extern "system" fn Java_dev_evenfork_host_Core_ask<'frame>(
    env: EnvUnowned<'frame>,
    _: JClass<'frame>,
    request: JByteArray<'frame>,
) -> JByteArray<'frame> {
    answer(env, &request, |request| match request.verb.as_str() {
        "help" => Message::new("help").with("text", crate::report::help(&request.text("tool"))),
        _ => Message::new("build-id").with("id", env!("EVENFORK_BUILD_ID")),
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_evenfork_host_Core_open<'frame>(
    env: EnvUnowned<'frame>,
    _: JClass<'frame>,
    request: JByteArray<'frame>,
) -> JByteArray<'frame> {
    answer(env, &request, |request| match Build::open(request) {
        Ok(build) => Message::new("opened").with("handle", Box::into_raw(Box::new(build)) as jlong),
        Err(refusal) => refusal.into(),
    })
}

/// # Safety
/// `handle` came from `open` and has not been closed.
#[unsafe(no_mangle)]
unsafe extern "system" fn Java_dev_evenfork_host_Core_call<'frame>(
    env: EnvUnowned<'frame>,
    _: JClass<'frame>,
    handle: jlong,
    request: JByteArray<'frame>,
) -> JByteArray<'frame> {
    // SAFETY: `Core.java` holds a read lock here, and closes only under the write lock.
    let build = unsafe { &*(handle as *const Build) };
    answer(env, &request, |request| build.call(request))
}

/// # Safety
/// `handle` came from `open`, no call is under way, and none follows.
#[unsafe(no_mangle)]
unsafe extern "system" fn Java_dev_evenfork_host_Core_close<'frame>(
    mut env: EnvUnowned<'frame>,
    _: JClass<'frame>,
    handle: jlong,
) {
    env.with_env(|_| -> Result<(), Error> {
        // SAFETY: see above.
        drop(unsafe { Box::from_raw(handle as *mut Build) });
        Ok(())
    })
    .resolve::<ThrowRuntimeExAndDefault>();
}
