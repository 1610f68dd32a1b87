//! Says when to greet the server, to get in or to get back in after an outage, and when to give up.

use std::time::Duration;

use crate::protocol::packet::handshake::{JOIN_TIMEOUT, Welcome};

const HELLO_INTERVAL: Duration = Duration::from_millis(100);
const RESUME_INTERVAL: Duration = Duration::from_millis(50);
/// After this much silence a client says who it is again, and after more it says nothing else.
const RESUME_AFTER: Duration = Duration::from_secs(1);
const LOST_AFTER: Duration = Duration::from_secs(2);
const LONGEST_FRAME: Duration = Duration::from_secs(1);

pub(super) enum Handshake {
    /// With how many went before it.
    Hello(usize),
    Resume {
        login: u64,
    },
}

#[derive(Default)]
pub(super) struct Login {
    welcome: Option<Welcome>,
    silence: Duration,
    first_hello: Option<Duration>,
    hellos: usize,
    last_handshake: Option<Duration>,
}

impl Login {
    /// For the first welcome, gives when the client first greeted the server.
    pub(super) fn welcome(&mut self, welcome: Welcome) -> Option<Duration> {
        let is_first = self.welcome.replace(welcome).is_none();
        self.first_hello.filter(|_| is_first)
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

    pub(super) fn is_silent(&self) -> bool {
        self.silence > LOST_AFTER
    }

    pub(super) fn is_lost(&self) -> bool {
        self.welcome.is_some() && self.is_silent()
    }

    pub(super) fn may_play(&self) -> bool {
        self.welcome.is_some() && !self.is_lost()
    }

    /// The handshake to send now, if one is due. A hello takes so many `datagrams`, which go at once the first time.
    pub(super) fn handshake(
        &mut self,
        now: Duration,
        datagrams: impl FnOnce() -> usize,
    ) -> Option<Handshake> {
        let (handshake, interval) = match self.welcome {
            None if self.hellos < datagrams() => (Handshake::Hello(self.hellos), Duration::ZERO),
            None => (Handshake::Hello(self.hellos), HELLO_INTERVAL),
            Some(Welcome { login, .. }) if self.silence > RESUME_AFTER => {
                (Handshake::Resume { login }, RESUME_INTERVAL)
            }
            Some(_) => return None,
        };
        if self.last_handshake.is_some_and(|last| now < last + interval) {
            return None;
        }
        self.hellos += 1;
        self.first_hello.get_or_insert(now);
        self.last_handshake = Some(now);
        Some(handshake)
    }
}
