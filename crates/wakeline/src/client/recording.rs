//! The calls by which a game records what one client saw.

use std::time::Duration;

use super::{Client, replica::Replica};
use crate::{
    input::Input,
    replay::{
        eyewitness::{Eyewitness, ViewRecorder},
        format::{Clock, Participant},
    },
    stored::tape::Recording,
};

impl<I: Input> Client<I> {
    /// Starts a new [`recording`](Self::recording) of the [confirmed](Self::confirmed) world from the next frame, or with
    /// `None` stops. It holds at least the last `keep` of play, within 256 MiB. A [`Replay`](crate::Replay) plays it.
    ///
    /// It has only what this client was sent. It looks at every actor in view in every tick.
    pub fn record(&mut self, keep: Option<Duration>) {
        self.recorder = keep.map(|keep| Box::new(Eyewitness::new(&self.rules, keep)) as _);
    }

    /// What is being [recorded](Self::record), if anything is.
    pub fn recording(&mut self) -> Option<&mut Recording> {
        Some(self.recorder.as_mut()?.recording())
    }
}

pub(super) fn end_frame<I: Input>(
    recorder: &mut dyn ViewRecorder,
    replica: &Replica<I>,
    name: &str,
) {
    let standing = replica.standing();
    let clock = Clock { tick: replica.tick(), seed: replica.seed(), resets: standing.resets };
    let player = standing.player.map(|id| Participant {
        id,
        name: name.into(),
        seats: standing.controlled.0.into(),
    });
    recorder.end_frame(replica.world(), clock, player);
}
