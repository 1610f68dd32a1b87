//! Says what each datagram holds, in a code of a few bits at its start. A channel's packet ends with a bit for whether
//! the datagram goes on with another code, so that on a slow link several things share one set of headers.

pub(crate) mod handshake;
pub(crate) mod play;

use super::unary::unary;
use crate::wire::{BitReader, BitWriter, DecodeError};

unary! {
    /// What a datagram from a client holds.
    Up {
        Play,
        /// The protocol's version follows, and if it is this one a [`Hello`](handshake::Hello) or a part of one.
        Hello,
        /// A packet of the message channel.
        Channel,
        Resume,
        /// The [`Parting`](super::channel::Parting) of a client that leaves.
        Goodbye,
        /// The [`Pace`](super::pacer::Pace) that the client asks for. The code of a [`Play`](play::Play) follows.
        Pace,
        /// A packet of the parcels' channel.
        Parcels
    }
}

unary! {
    /// What a datagram from the server holds.
    Down {
        /// An optional [`Report`](play::Report), and segments.
        Segments,
        /// The rest is for [`read_farewell`](handshake::read_farewell).
        Farewell,
        /// A packet of the message channel.
        Channel,
        /// An optional [`Report`](play::Report), and the segment from which the stream goes on now that the backlog is gone.
        Restart,
        Welcome,
        /// A packet of the message channel, for a client that gets no more frames. Its farewell follows.
        LastWords,
        /// A packet of the parcels' channel.
        Parcels
    }
}
