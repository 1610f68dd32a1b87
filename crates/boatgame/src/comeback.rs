//! Joins a server again once it is back from a restart, so that the player need not.

use std::time::Duration;

use anyhow::Result;
use boatgame_rules::Controls;
use wakeline::Disconnect;
use wakeline_net::{Error, Game};
use web_time::Instant;

pub const WAITING: &str = "Waiting for the server. The game goes on by itself once it is back.";
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

pub struct Comeback {
    deadline: Instant,
    next_try: Instant,
    attempt: Option<Game<Controls>>,
}

pub enum Progress {
    Waiting,
    Back(Box<Game<Controls>>),
    /// The server is back, and does not let the player in.
    Refused(anyhow::Error),
    GaveUp,
}

impl Comeback {
    /// Gives nothing if a game has ended for a reason that waiting does not mend, such as a kick.
    pub fn after(error: &Error, patience: Duration) -> Option<Self> {
        let now = Instant::now();
        is_outage(error).then(|| Self { deadline: now + patience, next_try: now, attempt: None })
    }

    /// Call it at every frame. `join` starts a new game on the same server.
    pub fn poll(&mut self, join: impl FnOnce() -> Result<Game<Controls>>) -> Progress {
        let Some(mut game) = self.attempt.take() else {
            if Instant::now() >= self.deadline {
                return Progress::GaveUp;
            }
            if Instant::now() >= self.next_try {
                match join() {
                    Ok(game) => self.attempt = Some(game),
                    Err(error) => return Progress::Refused(error),
                }
            }
            return Progress::Waiting;
        };
        match game.update(Controls::default()) {
            Ok(()) if game.client().is_playing() => return Progress::Back(game.into()),
            Ok(()) => self.attempt = Some(game),
            // A server that is stopping refuses connections as a full one does, and a proxy may answer in its place.
            Err(error)
                if is_outage(&error)
                    || matches!(error, Error::Disconnected(Disconnect::Full) | Error::NoServer) =>
            {
                self.next_try = Instant::now() + RETRY_INTERVAL
            }
            Err(error) => return Progress::Refused(error.into()),
        }
        Progress::Waiting
    }
}

/// A page that the browser has put away and brought back is told that it left.
fn is_outage(error: &Error) -> bool {
    use Disconnect::{Forgotten, Left, ShutDown, TimedOut};
    matches!(
        error,
        Error::Disconnected(ShutDown | Forgotten | TimedOut | Left)
            | Error::Unreachable { .. }
            | Error::UnknownHost { .. }
            | Error::Broken { .. }
    )
}
