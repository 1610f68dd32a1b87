//! The datagrams that begin a login, carry it over an outage, and end it.

use std::time::Duration;

use super::{Down, Up};
use crate::{
    ids::PlayerKey,
    limits::{MAX_GREETING_BYTES, MAX_NAME_BYTES, MAX_REASON_BYTES},
    protocol::disconnect::Disconnect,
    replication::fingerprint::Fingerprint,
    text::plain_text,
    wire::{self, BitReader, BitWriter, DecodeError, Wire},
};

/// Rises whenever the bits change.
const VERSION: u32 = 4;
/// Stands in for the version before a part of a long hello, so that a build with no parts refuses it clearly.
const VERSION_OF_PARTS: u32 = VERSION + (1 << 16);
const PART_BYTES: usize = 900;
const MAX_PARTS: usize = 6;
/// Either end gives up on a login that takes longer.
pub(crate) const JOIN_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Wire, Clone)]
pub(crate) struct Hello {
    pub(crate) fingerprint: Fingerprint,
    #[wire(max_len = MAX_NAME_BYTES)]
    pub(crate) name: String,
    #[wire(max_len = MAX_GREETING_BYTES)]
    pub(crate) greeting: Vec<u8>,
    pub(crate) key: Option<PlayerKey>,
}

/// One datagram's share of a hello that is too long for one.
#[derive(Wire)]
pub(crate) struct HelloPart {
    index: u8,
    count: u8,
    #[wire(max_len = PART_BYTES)]
    bytes: Vec<u8>,
}

/// What follows [`Up::Hello`].
pub(crate) enum Opening {
    Whole(Hello),
    Part(HelloPart),
    OtherProtocol,
}

/// The parts that have come.
#[derive(Default)]
pub(crate) struct PartialHello([Option<Vec<u8>>; MAX_PARTS]);

impl Hello {
    pub(crate) fn datagrams(&self) -> usize {
        wire::to_bytes(self).len().div_ceil(PART_BYTES)
    }

    /// Writes a datagram. As their `number` rises, they go round the parts.
    pub(crate) fn write(&self, number: usize, writer: &mut BitWriter) {
        Up::Hello.write(writer);
        let whole = wire::to_bytes(self);
        let parts = Vec::from_iter(whole.chunks(PART_BYTES));
        if parts.len() == 1 {
            VERSION.encode(writer);
            return self.encode(writer);
        }
        let index = number % parts.len();
        VERSION_OF_PARTS.encode(writer);
        HelloPart { index: index as u8, count: parts.len() as u8, bytes: parts[index].into() }
            .encode(writer);
    }
}

impl Opening {
    pub(crate) fn read(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        match u32::decode(reader)? {
            VERSION => Hello::decode(reader).map(Self::Whole),
            VERSION_OF_PARTS => HelloPart::decode(reader).map(Self::Part),
            _ => Ok(Self::OtherProtocol),
        }
    }
}

impl PartialHello {
    /// Gives the encoding of the hello once it has all the parts.
    pub(crate) fn add(&mut self, HelloPart { index, count, bytes }: HelloPart) -> Option<Vec<u8>> {
        let parts = self.0.get_mut(..count.into())?;
        *parts.get_mut(usize::from(index))? = Some(bytes);
        Some(parts.iter().map(Option::as_deref).collect::<Option<Vec<_>>>()?.concat())
    }
}

/// Answers a [`Hello`] or a [`Resume`].
#[derive(Wire, Clone, Copy)]
pub(crate) struct Welcome {
    /// Tells this client from others with the same key.
    pub(crate) login: u64,
    pub(crate) grace_seconds: u32,
}

impl Welcome {
    pub(crate) fn write(&self, writer: &mut BitWriter) {
        Down::Welcome.write(writer);
        self.encode(writer);
    }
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

impl Resume {
    pub(crate) fn write(&self, writer: &mut BitWriter) {
        Up::Resume.write(writer);
        self.encode(writer);
    }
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
