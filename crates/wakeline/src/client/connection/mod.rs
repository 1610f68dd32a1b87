//! The client's end of the connection: it logs in, sends inputs, and turns datagrams into whole frames and messages.
//! It knows nothing of what a frame holds.

mod clock;
pub(super) mod commands;
pub(super) mod inputs;
mod login;
pub(super) mod uplink;

use std::{mem, time::Duration};

use inputs::Seen;
use login::{Handshake, Login};
use uplink::Uplink;

use crate::{
    client::notes::ClientNote,
    input::Input,
    probe::Probe,
    protocol::{
        channel::{Channel, Message},
        disconnect::Disconnect,
        packet::{
            Down, Up,
            handshake::{Hello, read_farewell},
            play::Report,
        },
        stream::{receiver::FrameReceiver, segments::read_segments},
    },
    replication::message::{Encoded, Reliability},
    rules::timing::Timing,
    simulation::outbox::SendError,
    wire::{BitReader, BitWriter, DecodeError, Wire},
};

/// The most that a client's messages take of its link.
const CHANNEL_BYTES_PER_SECOND: usize = 128_000;

/// What a datagram held, as far as the client counts it.
pub(super) enum Received {
    Messages { bits: u64 },
    Other,
}

pub(super) struct Connection<I> {
    /// Who the client says that it is.
    pub(super) hello: Hello,
    pub(super) uplink: Uplink<I>,
    login: Login,
    frames: FrameReceiver,
    channel: Channel,
    /// A message that has come ahead of its tick.
    early: Option<Message>,
    has_had_frame: bool,
    /// Whether the server has put the player out, and is only handing over its last messages.
    is_closing: bool,
    ended: Option<Disconnect>,
    now: Duration,
    writer: BitWriter,
}

impl<I> Connection<I> {
    pub(super) fn ended(&self) -> Option<&Disconnect> {
        self.ended.as_ref()
    }

    /// The first reason counts.
    pub(super) fn end(&mut self, reason: Disconnect) {
        self.ended.get_or_insert(reason);
    }

    /// Ends the connection, and gives the datagram that tells the server so.
    pub(super) fn leave(&mut self) -> Vec<u8> {
        self.end(Disconnect::Left);
        let mut goodbye = BitWriter::new();
        Up::Goodbye.write(&mut goodbye);
        self.channel.part().encode(&mut goodbye);
        goodbye.into_bytes()
    }

    pub(super) fn unacknowledged_messages(&self) -> usize {
        self.channel.unacknowledged()
    }
}

impl<I: Input> Connection<I> {
    pub(super) fn new(hello: Hello, timing: Timing) -> Self {
        Self {
            hello,
            uplink: Uplink::new(timing),
            login: Login::default(),
            frames: FrameReceiver::default(),
            channel: Channel::new(CHANNEL_BYTES_PER_SECOND),
            early: None,
            has_had_frame: false,
            is_closing: false,
            ended: None,
            now: Duration::ZERO,
            writer: BitWriter::new(),
        }
    }

    /// The time of the last update.
    pub(super) fn now(&self) -> Duration {
        self.now
    }

    pub(super) fn is_playing(&self) -> bool {
        self.has_had_frame && self.ended.is_none()
    }

    pub(super) fn is_reconnecting(&self) -> bool {
        self.ended.is_none() && self.login.is_lost()
    }

    pub(super) fn update(&mut self, now: Duration, act: (I, Seen), probe: &mut Probe<ClientNote>) {
        let elapsed = now.saturating_sub(mem::replace(&mut self.now, now));
        if self.login.wait(elapsed) {
            self.end(Disconnect::TimedOut);
        }
        if self.is_playing() {
            self.uplink.update(now, act, self.frames.is_lossy(now), probe);
        }
    }

    pub(super) fn send(
        &mut self,
        Encoded { message_type, reliability, bytes }: Encoded,
    ) -> Result<(), SendError> {
        let encoded = Message { message_type, tick: 0, bytes }.encode();
        if reliability == Reliability::Unreliable {
            self.channel.send_unreliably(encoded);
        } else if !self.channel.send_reliably(encoded) {
            return Err(SendError::TooMany);
        }
        Ok(())
    }

    /// The next datagram that is due. `desyncs` counts failed checksums.
    pub(super) fn transmit(&mut self, desyncs: u64) -> Option<&[u8]> {
        if self.ended.is_some() {
            return None;
        }
        let Self { uplink, writer, now, .. } = self;
        writer.clear();
        match self.login.handshake(*now) {
            Some(Handshake::Hello) if !self.is_closing => self.hello.write(writer),
            Some(Handshake::Resume { login }) => uplink.resume(self.hello.key, login).write(writer),
            _ if !self.is_closing && !self.login.may_play() => return None,
            _ => {
                if self.is_closing
                    || !uplink.write_packet(*now, self.frames.ack(*now), desyncs, writer)
                {
                    let packet = self.channel.transmit(*now, !self.is_closing)?;
                    Up::Channel.write(writer);
                    packet.encode(writer);
                }
            }
        }
        Some(writer.finish())
    }

    /// An error means that the datagram makes no sense, and has been ignored.
    pub(super) fn receive(
        &mut self,
        now: Duration,
        datagram: &[u8],
    ) -> Result<Received, DecodeError> {
        let mut reader = BitReader::new(datagram);
        let mut received = Received::Other;
        match Down::read(&mut reader)? {
            Down::Segments => {
                let report = Wire::decode(&mut reader)?;
                let segments = read_segments(reader, self.frames.next())?;
                if self.frames.receive(now, segments).is_err() {
                    self.end(Disconnect::Unreadable);
                }
                self.hear(now, report);
            }
            Down::Restart => {
                let (report, next) = reader.last()?;
                self.frames.restart(next);
                self.hear(now, report);
            }
            sort @ (Down::Channel | Down::LastWords) => {
                received = Received::Messages { bits: reader.remaining() as u64 };
                self.channel.receive(now, reader.last()?);
                self.is_closing |= matches!(sort, Down::LastWords);
            }
            Down::Welcome => self.login.welcome(reader.last()?),
            Down::Farewell => {
                let reason = read_farewell(&mut reader)?;
                reader.finish()?;
                self.end(reason);
            }
        }
        self.login.hear();
        Ok(received)
    }

    pub(super) fn take_frame(&mut self) -> Option<Vec<u8>> {
        let frame = self.frames.take_frame()?;
        self.has_had_frame = true;
        Some(frame)
    }

    pub(super) fn take_unreliable(&mut self) -> Option<Message> {
        self.channel.take_unreliable()
    }

    /// The next reliable message that the game may have, now that the world is confirmed up to `tick`.
    pub(super) fn take_reliable(&mut self, tick: u64) -> Result<Option<Message>, DecodeError> {
        if self.early.is_none() {
            self.early = self.channel.take_reliable()?;
        }
        let has_all_frames = self.is_closing || self.ended.is_some();
        Ok(self.early.take_if(|message| message.tick <= tick || has_all_frames))
    }

    fn hear(&mut self, now: Duration, report: Option<Report>) {
        if let Some(report) = report
            && self.uplink.hear(now, report)
            && report.lossy
        {
            self.frames.note_loss(now);
        }
    }
}
