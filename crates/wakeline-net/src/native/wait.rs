//! Blocks a caller's thread until the network's threads have done something that they give no signal for.

use std::time::Duration;

pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(1);
/// How long a host that stops waits for its farewells to go out.
pub(super) const FAREWELL_TIMEOUT: Duration = Duration::from_secs(2);

#[cfg(feature = "web")]
pub(super) fn wait_while(timeout: Duration, mut is_busy: impl FnMut() -> bool) {
    let since = std::time::Instant::now();
    while is_busy() && since.elapsed() < timeout {
        std::thread::sleep(POLL_INTERVAL);
    }
}
