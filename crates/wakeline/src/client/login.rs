//! Getting in, and getting back in.

use std::time::Duration;

use crate::{
    PlayerKey,
    protocol::{JOIN_TIMEOUT, packet::Welcome},
};

const HELLO_INTERVAL: Duration = Duration::from_millis(100);
const RESUME_INTERVAL: Duration = Duration::from_millis(50);
/// After this much silence a client says who it is again, and after more it says nothing else.
const RESUME_AFTER: Duration = Duration::from_secs(1);
const LOST_AFTER: Duration = Duration::from_secs(2);
const LONGEST_FRAME: Duration = Duration::from_secs(1);

pub(super) enum Knock {
    Hello,
    Resume { login: u64 },
}

#[derive(Default)]
pub(super) struct Login {
    pub(super) name: String,
    pub(super) greeting: Vec<u8>,
    pub(super) key: Option<PlayerKey>,
    pub(super) welcome: Option<Welcome>,
    silence: Duration,
    last_knock: Option<Duration>,
}

impl Login {
    pub(super) fn new(name: String) -> Self {
        Self { name, ..Self::default() }
    }

    pub(super) fn hear(&mut self) {
        self.silence = Duration::ZERO;
    }

    /// Counts a drawn frame's time, and says whether the server has been silent for too long.
    pub(super) fn wait(&mut self, frame: Duration) -> bool {
        // A game that was paused has not been listening, which is no fault of the server's.
        self.silence += frame.min(LONGEST_FRAME);
        self.silence
            > self.welcome.map_or(JOIN_TIMEOUT, |it| Duration::from_secs(it.grace_seconds.into()))
    }

    pub(super) fn is_lost(&self) -> bool {
        self.welcome.is_some() && self.silence > LOST_AFTER
    }

    pub(super) fn may_play(&self) -> bool {
        self.welcome.is_some() && !self.is_lost()
    }

    pub(super) fn knock(&mut self, now: Duration) -> Option<Knock> {
        let (knock, interval) = match self.welcome {
            None => (Knock::Hello, HELLO_INTERVAL),
            Some(Welcome { login, .. }) if self.silence > RESUME_AFTER => {
                (Knock::Resume { login }, RESUME_INTERVAL)
            }
            Some(_) => return None,
        };
        self.last_knock.is_none_or(|last| now >= last + interval).then_some(())?;
        self.last_knock = Some(now);
        Some(knock)
    }
}
