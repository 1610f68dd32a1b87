//! The datagrams that go up and down.

use super::{Disconnect, Low, MAX_REASON_BYTES, VERSION, plain_text};
use crate::{
    Wire,
    rules::Fingerprint,
    simulation::MAX_NAME_BYTES,
    wire::{BitReader, BitWriter, DecodeError},
};

pub(crate) type PacketNumber = Low<12>;
pub(crate) type SegmentNumber = Low<14>;

/// The most changes of input in one packet.
pub(crate) const MAX_CHANGES: usize = 32;
/// The most messages that a client may have unacknowledged, and the most bytes of them in a packet.
pub(crate) const MAX_LETTERS: usize = 8;
pub(crate) const MAX_LETTER_BYTES: usize = 512;
/// What is left of a datagram beside the longest fingerprint and name.
pub(crate) const MAX_GREETING_BYTES: usize = 80;
/// The most that a datagram adds to the one segment in it.
pub(crate) const HEADER_BYTES: usize = 32;

/// The first bits of a datagram from a client.
#[derive(Wire)]
pub(crate) enum Up {
    Play,
    /// The protocol's version follows, and if it is this one a [`Hello`].
    Hello,
    Goodbye,
}

#[derive(Wire)]
pub(crate) struct Hello {
    pub(crate) fingerprint: Fingerprint,
    #[wire(max_len = MAX_NAME_BYTES)]
    pub(crate) name: String,
    #[wire(max_len = MAX_GREETING_BYTES)]
    pub(crate) greeting: Vec<u8>,
}

impl Hello {
    pub(crate) fn write(&self, writer: &mut BitWriter) {
        (Up::Hello, VERSION).encode(writer);
        self.encode(writer);
    }

    /// Gives nothing for another version of the protocol.
    pub(crate) fn read(reader: &mut BitReader<'_>) -> Result<Option<Self>, DecodeError> {
        (u32::decode(reader)? == VERSION).then(|| Self::decode(reader)).transpose()
    }
}

/// Each one holds the changes that the server has not confirmed, up to a limit, so only the newest matters.
#[derive(Wire)]
pub(crate) struct Play<I> {
    pub(crate) number: PacketNumber,
    pub(crate) ack: Ack,
    /// Counts the client's failed checksums. A change asks for a fresh baseline.
    pub(crate) desyncs: Low<2>,
    /// The client's tick, once it has a clock.
    pub(crate) tick: Option<Low<16>>,
    pub(crate) changes: Option<Changes<I>>,
    /// How many ticks in the past the client shows the actors that are shown late, if there can be any.
    #[wire(bits = 9)]
    pub(crate) lag: Option<u32>,
    pub(crate) letters: Option<Letters>,
}

#[derive(Wire)]
pub(crate) struct Letters {
    /// The number of the first in the list.
    pub(crate) first: Low<12>,
    #[wire(max_len = MAX_LETTERS)]
    pub(crate) list: Vec<Letter>,
}

/// A message from a client.
#[derive(Wire, Clone)]
pub(crate) struct Letter {
    pub(crate) message_type: u8,
    #[wire(max_len = MAX_LETTER_BYTES)]
    pub(crate) bytes: Vec<u8>,
}

#[derive(Wire)]
pub(crate) struct Changes<I> {
    /// The number of the first in the list.
    pub(crate) first: Low<12>,
    /// Each input, after how many ticks before the packet's it took effect.
    #[wire(max_len = MAX_CHANGES)]
    pub(crate) list: Vec<(u32, I)>,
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

/// The first bits of a datagram from the server.
#[derive(Wire)]
pub(crate) enum Down {
    /// Segments follow.
    Segments(Option<Report>),
    /// The backlog is gone, and the stream goes on from this segment.
    Restart(Option<Report>, SegmentNumber),
    /// The rest is for [`read_farewell`].
    Farewell,
}

/// Answers the newest [`Play`].
#[derive(Wire, Clone, Copy)]
pub(crate) struct Report {
    pub(crate) number: PacketNumber,
    /// By how many ticks it came early. A packet with no tick counts as for tick zero.
    pub(crate) early_ticks: i64,
    /// How long it waited for this answer, in units of [`Report::HOLD_UNIT_MS`].
    pub(crate) held: u32,
}

impl Report {
    pub(crate) const HOLD_UNIT_MS: u32 = 2;
}

/// The last datagram of a connection. Its form for a different build is the same in every
/// version of the protocol, however many other reasons there come to be.
pub(crate) fn farewell(reason: &Disconnect) -> Vec<u8> {
    let mut writer = BitWriter::new();
    Down::Farewell.encode(&mut writer);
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
        other => other,
    })
}

/// A frame, or a part of one that fits a datagram.
pub(crate) struct Segment<Bytes> {
    pub(crate) number: u64,
    pub(crate) ends_frame: bool,
    pub(crate) bytes: Bytes,
}

/// The most that a second or later segment adds to its bytes.
pub(crate) const SEGMENT_OVERHEAD_BYTES: usize = 6;

/// The last segment has no length: it runs to the end of the datagram.
pub(crate) fn write_segments<'a>(
    segments: impl Iterator<Item = Segment<&'a [u8]>>,
    writer: &mut BitWriter,
) {
    let (mut segments, mut previous) = (segments.peekable(), None);
    while let Some(segment) = segments.next() {
        match previous.replace(segment.number) {
            None => SegmentNumber::of(segment.number).encode(writer),
            Some(previous) => writer.write_signed(previous.wrapping_sub(segment.number + 1) as i64),
        }
        writer.write_bool(segment.ends_frame);
        segments.peek().map(|_| segment.bytes.len()).encode(writer);
        writer.write_bytes(segment.bytes);
    }
}

/// `expected` is the number of the next segment that the reader needs.
pub(crate) fn read_segments(
    reader: &mut BitReader<'_>,
    expected: u64,
) -> Result<Vec<Segment<Vec<u8>>>, DecodeError> {
    let (mut segments, mut number) = (Vec::new(), SegmentNumber::decode(reader)?.near(expected));
    loop {
        let (ends_frame, len) = <(bool, Option<usize>)>::decode(reader)?;
        let bytes = u8::decode_vec(len.unwrap_or(reader.remaining() / 8), reader)?;
        segments.push(Segment { number, ends_frame, bytes });
        if len.is_none() {
            return Ok(segments);
        }
        number = number.wrapping_sub(reader.read_signed()? as u64).wrapping_sub(1);
    }
}
