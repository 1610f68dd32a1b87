//! The threads that clients' sockets and a host's TCP sockets run on, so that a game needs no async runtime of its own.

use std::{io, num::NonZero, sync::LazyLock, thread};

use tokio::runtime::{Builder, Runtime};

use crate::error::Error;

/// One for the whole process, so that a thousand bots do not start a thousand.
pub(crate) fn runtime() -> Result<&'static Runtime, Error> {
    static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
        // One core is left for the simulation.
        let workers =
            thread::available_parallelism().map_or(1, NonZero::get).saturating_sub(1).clamp(1, 4);
        Builder::new_multi_thread()
            .worker_threads(workers)
            .thread_name("wakeline-async")
            .on_thread_start(yield_to_the_simulation)
            .enable_all()
            .build()
    });
    RUNTIME.as_ref().map_err(|cause| Error::system(cause.to_string()))
}

/// When cores run short, a datagram can better wait a millisecond than a tick can. Only on Linux is this for one thread.
pub(crate) fn yield_to_the_simulation() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(5);
}
