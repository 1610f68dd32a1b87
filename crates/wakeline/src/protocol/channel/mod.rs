//! Carries typed messages one way and the other, in datagrams of their own, so that a large or lost
//! message never holds up a frame. Both ends run this same code.

mod receiver;
mod sender;
mod timer;

use std::{collections::VecDeque, sync::Arc, time::Duration};

use receiver::Receiver;
use sender::Sender;

use super::{counter::Low, pacer::Space};
use crate::{
    ids::MessageId,
    limits::{MAX_MESSAGE_BYTES, push_bounded},
    wire::{self, BitReader, BitWriter, DecodeError, Wire},
};

/// What fits a datagram beside its headers.
const FRAGMENT_BYTES: usize = 940;
/// How many fragments can wait for an acknowledgement: one for each bit of it.
const WINDOW: usize = 64;
/// How many unreliable messages wait to be sent, and to be taken. Beyond it the oldest go.
const MAX_UNRELIABLE_WAITING: usize = 64;

/// So little that a goodbye fits where a transport puts its reason for closing, even as hex.
const PARTING_BYTES: usize = 448;
const MAX_PARTING_FRAGMENTS: usize = 8;

/// A datagram of the channel.
#[derive(Wire)]
pub(crate) struct ChannelPacket {
    ack: Option<Ack>,
    content: Option<Content>,
}

impl ChannelPacket {
    pub(crate) fn has_content(&self) -> bool {
        self.content.is_some()
    }

    /// `goes_on` says whether more follows in the datagram.
    pub(crate) fn write(&self, goes_on: bool, writer: &mut BitWriter) {
        self.encode(writer);
        writer.write_bool(goes_on);
    }

    pub(crate) fn read(reader: &mut BitReader<'_>) -> Result<(Self, bool), DecodeError> {
        let (packet, goes_on): (Self, bool) = Wire::decode(reader)?;
        if !goes_on {
            reader.clone().finish()?;
        }
        Ok((packet, goes_on))
    }
}

#[derive(Wire, Clone, Copy)]
struct Ack {
    /// Every fragment before this one has been read.
    next: Low<12>,
    /// A bit for each from that one on that has arrived.
    arrived: u64,
}

#[derive(Wire)]
enum Content {
    /// A numbered piece of the stream of reliable messages.
    Fragment(Low<12>, #[wire(max_len = FRAGMENT_BYTES)] Vec<u8>),
    /// Whole unreliable messages, under a number that rises.
    Unreliable(u64, #[wire(max_len = FRAGMENT_BYTES)] Vec<u8>),
}

/// The fragments that a client sends with its goodbye, because it will not be there to repeat them.
#[derive(Wire)]
pub(crate) struct Parting(#[wire(max_len = MAX_PARTING_FRAGMENTS)] Vec<(Low<12>, Vec<u8>)>);

#[derive(Wire)]
struct Header {
    len: usize,
    message_type: MessageId,
    tick: u64,
}

impl Header {
    /// The first header of a stream and its size there, unless more of it has to come.
    fn read(stream: &[u8]) -> Result<Option<(Self, usize)>, DecodeError> {
        let mut reader = BitReader::new(stream);
        match Self::decode(&mut reader) {
            Ok(header) if header.len > MAX_MESSAGE_BYTES => Err(DecodeError::Invalid),
            Ok(header) => Ok(Some((header, stream.len() - reader.remaining() / 8))),
            Err(DecodeError::Truncated) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

pub(crate) enum Taken {
    Message(Message),
    /// Its header was enough to refuse it, and the rest is dropped as it comes.
    Unwanted,
}

impl Taken {
    pub(crate) fn wanted(self) -> Option<Message> {
        match self {
            Self::Message(message) => Some(message),
            Self::Unwanted => None,
        }
    }
}

pub(crate) struct Message {
    pub(crate) message_type: MessageId,
    /// The game gets it once this tick is confirmed, so that the actors which the message names are there.
    pub(crate) tick: u64,
    pub(crate) bytes: Vec<u8>,
}

impl Message {
    /// The message's bytes on the wire, for any number of receivers.
    pub(crate) fn encode(&self) -> Arc<[u8]> {
        let Self { message_type, tick, ref bytes } = *self;
        let mut encoded = wire::to_bytes(&Header { len: bytes.len(), message_type, tick });
        encoded.extend(bytes);
        encoded.into()
    }

    /// The first message of a stream and its size there, unless more of it has to come.
    fn decode(stream: &[u8]) -> Result<Option<(Self, usize)>, DecodeError> {
        let Some((Header { len, message_type, tick }, start)) = Header::read(stream)? else {
            return Ok(None);
        };
        let message = |bytes: &[u8]| Self { message_type, tick, bytes: bytes.into() };
        Ok(stream.get(start..start + len).map(|bytes| (message(bytes), start + len)))
    }
}

pub(crate) struct Channel {
    sender: Sender,
    receiver: Receiver,
    unreliable_out: VecDeque<Arc<[u8]>>,
    unreliable_in: VecDeque<Message>,
    last_unreliable_sent: u64,
    last_unreliable_heard: u64,
    /// The two sorts take turns, so that neither can starve the other of a slow link.
    is_reliable_next: bool,
}

impl Channel {
    pub(crate) fn new() -> Self {
        Self {
            sender: Sender::new(),
            receiver: Receiver::default(),
            unreliable_out: VecDeque::new(),
            unreliable_in: VecDeque::new(),
            last_unreliable_sent: 0,
            last_unreliable_heard: 0,
            is_reliable_next: false,
        }
    }

    /// Says whether there was room for it.
    #[must_use]
    pub(crate) fn send_reliably(&mut self, encoded: Arc<[u8]>) -> bool {
        self.sender.push(encoded)
    }

    pub(crate) fn send_unreliably(&mut self, encoded: Arc<[u8]>) {
        push_bounded(&mut self.unreliable_out, MAX_UNRELIABLE_WAITING, encoded);
    }

    /// Whether it has nothing to send, to repeat or to hand over.
    pub(crate) fn is_idle(&self) -> bool {
        self.sender.is_idle()
            && self.receiver.is_idle()
            && self.unreliable_out.is_empty()
            && self.unreliable_in.is_empty()
    }

    /// How many of the reliable messages that it was given the other end is not known to have read.
    pub(crate) fn unacknowledged(&self) -> usize {
        self.sender.unacknowledged()
    }

    /// Whether it would send more than an ack, given the space.
    pub(crate) fn has_due(&self, now: Duration) -> bool {
        !self.unreliable_out.is_empty() || self.sender.has_due(now)
    }

    /// About how many bytes of reliable messages have yet to go for the first time.
    pub(crate) fn unsent_bytes(&self) -> usize {
        self.sender.unsent_bytes()
    }

    /// How much has come of the reliable message that is on its way here, and its size.
    pub(crate) fn progress(&self) -> Option<(usize, usize)> {
        self.receiver.progress()
    }

    pub(crate) fn part(&mut self) -> Parting {
        Parting(self.sender.part())
    }

    pub(crate) fn receive_parting(&mut self, Parting(fragments): Parting) {
        for (number, bytes) in fragments {
            self.receiver.receive(number, bytes);
        }
    }

    /// Takes only a packet's acknowledgement, for an end that would not hand its content on.
    pub(crate) fn receive_ack(&mut self, now: Duration, packet: &ChannelPacket) {
        if let Some(ack) = packet.ack {
            self.sender.acknowledge(now, ack);
        }
    }

    /// `accepts` says whether a message of a type and a size is wanted, here and below.
    pub(crate) fn receive(
        &mut self,
        now: Duration,
        packet: ChannelPacket,
        accepts: impl Fn(MessageId, usize) -> bool,
    ) {
        self.receive_ack(now, &packet);
        match packet.content {
            Some(Content::Fragment(number, bytes)) => self.receiver.receive(number, bytes),
            Some(Content::Unreliable(number, bytes)) if number > self.last_unreliable_heard => {
                self.last_unreliable_heard = number;
                let mut rest = &bytes[..];
                while let Ok(Some((message, len))) = Message::decode(rest) {
                    if accepts(message.message_type, message.bytes.len()) {
                        push_bounded(&mut self.unreliable_in, MAX_UNRELIABLE_WAITING, message);
                    }
                    rest = &rest[len..];
                }
            }
            _ => {}
        }
    }

    /// The next reliable message. Until it is taken the other end can send only a window more.
    pub(crate) fn take_wanted(
        &mut self,
        accepts: impl Fn(MessageId, usize) -> bool,
    ) -> Result<Option<Taken>, DecodeError> {
        self.receiver.take(accepts)
    }

    /// The same, for an end that wants them all.
    pub(crate) fn take_reliable(&mut self) -> Result<Option<Message>, DecodeError> {
        Ok(self.take_wanted(|_, _| true)?.and_then(Taken::wanted))
    }

    pub(crate) fn take_unreliable(&mut self) -> Option<Message> {
        self.unreliable_in.pop_front()
    }

    /// The next packet that is due. Without space only an ack goes, and only if one may go `alone`.
    pub(crate) fn transmit(
        &mut self,
        now: Duration,
        space: Space,
        alone: bool,
    ) -> Option<ChannelPacket> {
        let mut content = None;
        if self.is_reliable_next || self.unreliable_out.is_empty() {
            content = self.sender.fragment(now, space);
        }
        if content.is_none() {
            content = self.pack_unreliable(space.whole.min(FRAGMENT_BYTES));
        }
        if let Some(content) = &content {
            self.is_reliable_next = matches!(content, Content::Unreliable(..));
        } else if !alone {
            return None;
        }
        let ack = self.receiver.ack();
        (content.is_some() || ack.is_some()).then_some(ChannelPacket { ack, content })
    }

    fn pack_unreliable(&mut self, limit: usize) -> Option<Content> {
        let mut bytes = self.unreliable_out.pop_front_if(|it| it.len() <= limit)?.to_vec();
        while let Some(next) =
            self.unreliable_out.pop_front_if(|it| bytes.len() + it.len() <= limit)
        {
            bytes.extend(&*next);
        }
        self.last_unreliable_sent += 1;
        Some(Content::Unreliable(self.last_unreliable_sent, bytes))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{math::Random, protocol::MIN_DATAGRAM_BYTES};

    proptest! {
        #[test]
        fn messages_come_once_and_in_order_whatever_is_lost_repeated_or_overtaken(
            sizes in prop::collection::vec(prop_oneof![0_usize..20, 900_usize..1000, 0_usize..9000], 1..30),
            seed: u64,
        ) {
            let (mut ends, mut random) = ([Channel::new(), Channel::new()], Random::new(seed));
            let sent: Vec<_> = sizes.iter().map(|&len| vec![random.bits() as u8; len]).collect();
            for bytes in &sent {
                let message = Message { message_type: MessageId(3), tick: 0, bytes: bytes.clone() };
                prop_assert!(ends[0].send_reliably(message.encode()));
            }
            let (mut in_flight, mut taken) = (Vec::new(), Vec::new());
            for now in (0..30_000).map(|step| Duration::from_millis(20 * step)) {
                for from in [0, 1] {
                    let space = Space { new: random.below(1200) as usize, whole: random.below(2000) as usize };
                    while let Some(packet) = ends[from].transmit(now, space, true) {
                        let datagram = wire::to_bytes(&packet);
                        prop_assert!(datagram.len() < MIN_DATAGRAM_BYTES);
                        in_flight.extend(vec![(1 - from, datagram); random.below(3) as usize]);
                    }
                }
                for (to, datagram) in in_flight.extract_if(.., |_| random.chance(0.3)) {
                    ends[to].receive(now, wire::from_bytes(&datagram).unwrap(), |_, _| true);
                }
                taken.extend(ends[1].take_reliable().unwrap().map(|message| message.bytes));
                if ends.iter().all(Channel::is_idle) {
                    break;
                }
            }
            prop_assert!(taken == sent && ends.iter().all(Channel::is_idle));
        }
    }

    #[test]
    fn a_header_that_promises_gigabytes_is_refused_at_once() {
        let header = wire::to_bytes(&Header { len: 3 << 30, message_type: MessageId(0), tick: 0 });
        let mut channel = Channel::new();
        channel.receive(
            Duration::ZERO,
            ChannelPacket { ack: None, content: Some(Content::Fragment(Low::of(0), header)) },
            |_, _| true,
        );
        assert!(channel.take_reliable().is_err());
    }

    #[test]
    fn an_unwanted_message_is_never_held_and_those_around_it_arrive() {
        let mut ends = [Channel::new(), Channel::new()];
        for (message_type, len) in [(0, 5), (1, 1 << 20), (1, 3), (0, 7)] {
            let message =
                Message { message_type: MessageId(message_type), tick: 0, bytes: vec![9; len] };
            assert!(ends[0].send_reliably(message.encode()));
        }
        let mut taken = Vec::new();
        while !ends[0].is_idle() {
            for from in [0, 1] {
                if let Some(packet) = ends[from].transmit(Duration::ZERO, Space::ANY, true) {
                    ends[1 - from].receive(Duration::ZERO, packet, |_, _| true);
                }
                while let Some(next) = ends[1].take_wanted(|id, _| id.0 == 0).unwrap() {
                    taken.push(if let Taken::Message(it) = next {
                        Some(it.bytes.len())
                    } else {
                        None
                    });
                }
                assert!(ends[1].progress().is_none_or(|(_, size)| size < 10));
            }
        }
        assert_eq!(taken, [Some(5), None, None, Some(7)]);
    }
}
