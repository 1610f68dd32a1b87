//! The datagrams that go up and down.

use std::num::NonZeroU8;

use smallvec::SmallVec;

use super::{
    Disconnect, Low, MAX_REASON_BYTES, PlayerKey, VERSION, plain_text,
    table::{decode_after, encode_after},
};
use crate::{
    Input, Wire,
    rules::Fingerprint,
    simulation::MAX_NAME_BYTES,
    wire::{BitReader, BitWriter, DecodeError},
};

pub(crate) type PacketNumber = Low<12>;
pub(crate) type SegmentNumber = Low<14>;

/// The most changes of input in one packet.
pub(crate) const MAX_CHANGES: usize = 32;
/// The most commands that a client may have unacknowledged, and the most bytes of them in a packet.
pub(crate) const MAX_COMMANDS: usize = 8;
pub(crate) const MAX_COMMAND_BYTES: usize = 512;
pub(crate) const MAX_GREETING_BYTES: usize = 256;
/// The most that a datagram adds to the one segment in it.
pub(crate) const HEADER_BYTES: usize = 32;

/// An enum that goes as many ones as its variant's index, and a zero. So the commonest
/// is the shortest, and a new variant changes no other's code.
macro_rules! unary {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident),* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub(crate) enum $name { $($(#[$variant_doc])* $variant),* }

        impl $name {
            #[inline]
            pub(crate) fn write(self, writer: &mut BitWriter) {
                writer.write_bits((1 << self as u32) - 1, self as u32 + 1);
            }

            #[inline]
            pub(crate) fn read(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                $(if !reader.read_bool()? { return Ok(Self::$variant); })*
                Err(DecodeError::Invalid)
            }
        }
    };
}
pub(super) use unary;

unary! {
    /// What a datagram from a client holds.
    Up {
        Play,
        /// The protocol's version follows, and if it is this one a [`Hello`].
        Hello,
        Mail,
        Resume,
        Goodbye
    }
}

unary! {
    /// What a datagram from the server holds.
    Down {
        /// An optional [`Report`], and segments.
        Segments,
        /// The rest is for [`read_farewell`].
        Farewell,
        Mail,
        /// An optional [`Report`], and the segment from which the stream goes on now that the backlog is gone.
        Restart,
        Welcome
    }
}

#[derive(Wire)]
pub(crate) struct Hello {
    pub(crate) fingerprint: Fingerprint,
    #[wire(max_len = MAX_NAME_BYTES)]
    pub(crate) name: String,
    #[wire(max_len = MAX_GREETING_BYTES)]
    pub(crate) greeting: Vec<u8>,
    pub(crate) key: Option<PlayerKey>,
}

impl Hello {
    pub(crate) fn write(&self, writer: &mut BitWriter) {
        Up::Hello.write(writer);
        VERSION.encode(writer);
        self.encode(writer);
    }

    /// Gives nothing for another version of the protocol.
    pub(crate) fn read(reader: &mut BitReader<'_>) -> Result<Option<Self>, DecodeError> {
        (u32::decode(reader)? == VERSION).then(|| Self::decode(reader)).transpose()
    }
}

/// Answers a [`Hello`] or a [`Resume`].
#[derive(Wire, Clone, Copy)]
pub(crate) struct Welcome {
    /// Tells this client from others with the same key.
    pub(crate) login: u64,
    pub(crate) grace_seconds: u32,
}

/// A client that hears nothing says who it is, in case its address has changed.
#[derive(Wire)]
pub(crate) struct Resume {
    pub(crate) key: Option<PlayerKey>,
    pub(crate) login: u64,
    /// In full, because in a long outage their low bits come round.
    #[wire(bits = 48)]
    pub(crate) last_packet: u64,
    #[wire(bits = 48)]
    pub(crate) first_change: u64,
}

/// Each one is followed by the [`Changes`] that the server has not confirmed, up to a limit, so only the newest matters.
#[derive(Wire)]
pub(crate) struct Play {
    pub(crate) number: PacketNumber,
    pub(crate) ack: Ack,
    /// Counts the client's failed checksums. A change asks for a fresh baseline.
    pub(crate) desyncs: Low<2>,
    /// The client's tick, once it has a clock.
    pub(crate) tick: Option<Low<16>>,
    /// How many ticks in the past the client shows the actors that are shown late, if there can be any.
    #[wire(bits = 9)]
    pub(crate) lag: Option<u32>,
    pub(crate) commands: Option<Commands>,
}

impl Play {
    pub(crate) fn write<I: Input>(&self, changes: Option<&Changes<I>>, writer: &mut BitWriter) {
        Up::Play.write(writer);
        self.encode(writer);
        writer.write_bool(changes.is_some());
        changes.into_iter().for_each(|changes| changes.write(writer));
    }

    #[inline]
    pub(crate) fn read<I: Input>(
        mut reader: BitReader<'_>,
    ) -> Result<(Self, Option<Changes<I>>), DecodeError> {
        let play = Self::decode(&mut reader)?;
        let changes = reader.read_bool()?.then(|| Changes::read(&mut reader)).transpose()?;
        reader.finish().map(|()| (play, changes))
    }
}

#[derive(Wire)]
pub(crate) struct Commands {
    /// The number of the first in the list.
    pub(crate) first: Low<12>,
    /// Each command, after how many ticks before the packet's it took effect.
    #[wire(max_len = MAX_COMMANDS)]
    pub(crate) list: Vec<(u32, Command)>,
}

#[derive(Wire, Clone)]
pub(crate) struct Command {
    pub(crate) message_type: u8,
    #[wire(max_len = MAX_COMMAND_BYTES)]
    pub(crate) bytes: Vec<u8>,
}

pub(crate) struct Changes<I> {
    /// The number of the first in the list.
    pub(crate) first: Low<12>,
    /// Each input, after how many ticks before the packet's it took effect. It is never empty.
    pub(crate) list: SmallVec<[(u32, I); 8]>,
}

impl<I: Input> Changes<I> {
    fn write(&self, writer: &mut BitWriter) {
        (self.first, self.list.len() - 1).encode(writer);
        let mut base = None;
        for (age, input) in &self.list {
            age.encode(writer);
            encode_after(input, base.replace(input), writer);
        }
    }

    fn read(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let (first, last): (_, usize) = Wire::decode(reader)?;
        if last >= MAX_CHANGES {
            return Err(DecodeError::Invalid);
        }
        let mut list = SmallVec::<[(u32, I); 8]>::new();
        for _ in 0..=last {
            let age = u32::decode(reader)?;
            list.push((age, decode_after(list.last().map(|(_, input)| input), reader)?));
        }
        Ok(Self { first, list })
    }
}

#[derive(Wire, Clone, Copy)]
pub(crate) struct Ack {
    /// Every segment before this one has arrived.
    pub(crate) next: SegmentNumber,
    /// A bit for each of the 32 segments after it that has.
    #[wire(bits = 32)]
    pub(crate) later: Option<u32>,
    /// Whether the client has lately missed a datagram.
    pub(crate) lossy: bool,
}

/// Answers the newest [`Play`].
#[derive(Wire, Clone, Copy)]
pub(crate) struct Report {
    pub(crate) number: PacketNumber,
    /// By how many ticks it came early. A packet with no tick counts as for tick zero.
    pub(crate) early_ticks: i64,
    /// How long it waited for this answer, in units of [`Report::HOLD_UNIT_MS`].
    pub(crate) held: u32,
    /// Whether a packet has gone missing since the last report.
    pub(crate) lossy: bool,
    /// How fast an overloaded server runs, in parts of [`Report::FULL_SPEED`].
    pub(crate) speed: Option<NonZeroU8>,
}

impl Report {
    pub(crate) const HOLD_UNIT_MS: u32 = 2;
    pub(crate) const FULL_SPEED: f64 = 256.0;
}

/// The last datagram of a connection. Its form for a different build is the same in every
/// version of the protocol, however many other reasons there come to be.
pub(crate) fn farewell(reason: &Disconnect) -> Vec<u8> {
    let mut writer = BitWriter::new();
    Down::Farewell.write(&mut writer);
    match reason {
        Disconnect::DifferentBuild(what) => {
            Some(plain_text(what, MAX_REASON_BYTES)).encode(&mut writer)
        }
        other => (None::<String>, other.clone()).encode(&mut writer),
    }
    writer.into_bytes()
}

pub(crate) fn read_farewell(reader: &mut BitReader<'_>) -> Result<Disconnect, DecodeError> {
    let reason = match Option::<String>::decode(reader)? {
        Some(what) => Disconnect::DifferentBuild(what),
        None => Disconnect::decode(reader)?,
    };
    Ok(match reason {
        Disconnect::DifferentBuild(what) => {
            Disconnect::DifferentBuild(plain_text(&what, MAX_REASON_BYTES))
        }
        Disconnect::Kicked(why) => Disconnect::Kicked(plain_text(&why, MAX_REASON_BYTES)),
        Disconnect::Refused(why) => Disconnect::Refused(plain_text(&why, MAX_REASON_BYTES)),
        other => other,
    })
}
