//! What a server tells the auditor of its own doings, to be held against what its clients made of them.

use super::carrier::PeerId;
use crate::{
    protocol::counter::Low,
    replication::{message::Effect, moment::Moment},
};

pub(crate) enum ServerNote {
    /// It was raised in the tick that has just run.
    Effect(Effect),
    /// The frame that has just ended had more effects than it could hold.
    EffectsDropped,
    /// A press took effect, and its shots are judged at this moment.
    Pressed {
        peer: PeerId,
        number: Low<12>,
        moment: Moment,
    },
    /// A reliable message was put in a client's channel.
    Sent {
        peer: PeerId,
        bytes: Vec<u8>,
    },
    /// A client's reliable message was handled.
    Handled {
        peer: PeerId,
        bytes: Vec<u8>,
    },
    /// A login begins. A client that changes its address while it joins has two, and is told nothing of the first.
    Admitted {
        peer: PeerId,
    },
    Closed {
        peer: PeerId,
        undelivered: usize,
    },
}
