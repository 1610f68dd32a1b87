//! The client's end of the connection: it logs in, sends inputs, and turns datagrams into whole frames and messages.
//! It knows nothing of what a frame holds.

mod batching;
mod clock;
pub(super) mod commands;
mod estimator;
mod gauge;
pub(super) mod inputs;
mod login;
pub(super) mod uplink;

use std::{mem, time::Duration};

use inputs::Seen;
use login::{Handshake, Login};
use uplink::Uplink;

use crate::{
    client::{
        link::{LinkStatus, Loading},
        notes::ClientNote,
    },
    input::{Input, LocalInputs},
    probe::Probe,
    protocol::{
        MIN_DATAGRAM_BYTES,
        channel::{Channel, ChannelPacket, Message},
        disconnect::Disconnect,
        pacer::Space,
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
    wire,
    wire::{BitReader, BitWriter, DecodeError, Wire},
};

/// A message that is smaller is not worth showing as a load.
const LEAST_LOADING_BYTES: usize = 16 << 10;

/// The bits of a datagram that the client counts apart from its frames.
#[derive(Default)]
pub(super) struct Received {
    pub(super) message_bits: u64,
    pub(super) parcel_bits: u64,
}

pub(super) struct Connection<I> {
    /// Who the client says that it is.
    pub(super) hello: Hello,
    pub(super) uplink: Uplink<I>,
    login: Login,
    frames: FrameReceiver,
    channel: Channel,
    /// Most clients never get a parcel.
    parcels: Option<Box<Channel>>,
    /// A message that has come ahead of its tick.
    early: Option<Message>,
    has_had_frame: bool,
    /// Whether the server has put the player out, and is only handing over its last messages.
    is_closing: bool,
    ended: Option<Disconnect>,
    now: Duration,
    writer: BitWriter,
    packet: BitWriter,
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
    pub(super) fn new(hello: Hello, timing: Timing, seats: usize) -> Self {
        Self {
            hello,
            uplink: Uplink::new(timing, seats),
            login: Login::default(),
            frames: FrameReceiver::default(),
            channel: Channel::new(),
            parcels: None,
            early: None,
            has_had_frame: false,
            is_closing: false,
            ended: None,
            now: Duration::ZERO,
            writer: BitWriter::new(),
            packet: BitWriter::new(),
        }
    }

    /// The time of the last update.
    pub(super) fn now(&self) -> Duration {
        self.now
    }

    pub(super) fn is_playing(&self) -> bool {
        self.has_had_frame && self.ended.is_none()
    }

    pub(super) fn is_silent(&self) -> bool {
        self.login.is_silent()
    }

    pub(super) fn is_reconnecting(&self) -> bool {
        self.ended.is_none() && self.login.is_lost()
    }

    pub(super) fn update(
        &mut self,
        now: Duration,
        act: (LocalInputs<I>, Seen),
        probe: &mut Probe<ClientNote>,
    ) {
        let elapsed = now.saturating_sub(mem::replace(&mut self.now, now));
        if self.login.may_play() {
            self.uplink.gauge.count_frame(now, elapsed);
        }
        self.uplink.pacer.earn(elapsed.as_secs_f32());
        if self.login.wait(elapsed) {
            self.end(Disconnect::TimedOut);
        }
        if self.is_playing() {
            self.uplink.update(now, act, self.frames.loss(now), probe);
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
        self.writer.clear();
        let mut has_packet = false;
        match self.login.handshake(self.now, || self.hello.datagrams()) {
            Some(Handshake::Hello(number)) if !self.is_closing => {
                self.hello.write(number, &mut self.writer)
            }
            Some(Handshake::Resume { login }) => {
                self.uplink.resume(self.hello.key, login).write(&mut self.writer)
            }
            _ if self.is_closing => self.write_alone(Space::default(), true)?,
            _ if !self.login.may_play() => return None,
            _ => {
                has_packet = self.uplink.write_packet(
                    self.now,
                    self.frames.ack(self.now),
                    desyncs,
                    self.channel.has_due(self.now),
                    &mut self.packet,
                );
                // On a slow link headers are dear, so the channels ride with the packets.
                let is_slow = self.uplink.gauge.paces().iter().any(|pace| pace.is_slow);
                if has_packet && is_slow {
                    self.write_riders();
                }
                if has_packet {
                    self.writer.append(&self.packet);
                } else {
                    let space = if self.uplink.is_jammed(self.now) {
                        Space::default()
                    } else {
                        self.uplink.pacer.space_alone()
                    };
                    self.write_alone(space, !is_slow)?;
                }
            }
        }
        let datagram = self.writer.finish();
        self.uplink.count_sent(datagram.len(), has_packet);
        Some(datagram)
    }

    /// Writes a packet of either channel, if one is due. An ack may need something to go with.
    fn write_alone(&mut self, space: Space, may_be_ack: bool) -> Option<()> {
        let (sort, packet) = match self.channel.transmit(self.now, space, may_be_ack) {
            Some(packet) => (Up::Channel, packet),
            None => (Up::Parcels, self.parcels.as_mut()?.transmit(self.now, space, may_be_ack)?),
        };
        sort.write(&mut self.writer);
        packet.write(false, &mut self.writer);
        Some(())
    }

    fn write_riders(&mut self) {
        let used = self.packet.bit_len().div_ceil(8);
        if used > MIN_DATAGRAM_BYTES / 2 {
            return;
        }
        let space = if self.uplink.pacer.pace().is_slow && !self.uplink.is_jammed(self.now) {
            self.uplink.pacer.space_beside(used)
        } else {
            Space::default()
        };
        let acks =
            self.parcels.as_mut().and_then(|parcels| parcels.transmit(self.now, space, true));
        for (sort, packet) in
            [(Up::Parcels, acks), (Up::Channel, self.channel.transmit(self.now, space, true))]
        {
            if let Some(packet) = packet {
                sort.write(&mut self.writer);
                packet.write(true, &mut self.writer);
            }
        }
    }

    /// An error means that the datagram makes no sense, and has been ignored.
    pub(super) fn receive(
        &mut self,
        now: Duration,
        datagram: &[u8],
    ) -> Result<Received, DecodeError> {
        let (mut reader, mut received) = (BitReader::new(datagram), Received::default());
        self.uplink.gauge.count_received(datagram.len());
        loop {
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
                sort @ (Down::Channel | Down::LastWords | Down::Parcels) => {
                    let before = reader.remaining();
                    let (packet, goes_on) = ChannelPacket::read(&mut reader)?;
                    let (channel, bits) = match sort {
                        Down::Parcels => (
                            &mut **self.parcels.get_or_insert_with(|| Channel::new().into()),
                            &mut received.parcel_bits,
                        ),
                        _ => (&mut self.channel, &mut received.message_bits),
                    };
                    channel.receive(now, packet, |_, _| true);
                    *bits += (before - reader.remaining()) as u64;
                    self.is_closing |= matches!(sort, Down::LastWords);
                    if goes_on {
                        continue;
                    }
                }
                Down::Welcome => {
                    if let Some(greeted) = self.login.welcome(reader.last()?) {
                        self.uplink.gauge.note_handshake(
                            now.saturating_sub(greeted),
                            wire::to_bytes(&self.hello).len(),
                        );
                    }
                }
                Down::Farewell => {
                    let reason = read_farewell(&mut reader)?;
                    reader.finish()?;
                    self.end(reason);
                }
            }
            self.login.hear();
            return Ok(received);
        }
    }

    /// The next piece of a parcel. The server takes it to have arrived once it has been taken.
    pub(super) fn take_piece(&mut self) -> Result<Option<Message>, DecodeError> {
        self.parcels.as_mut().map_or(Ok(None), |parcels| parcels.take_reliable())
    }

    /// All of the status that frames do not tell.
    pub(super) fn status(&self) -> LinkStatus {
        let gauge = &self.uplink.gauge;
        let large = self.channel.progress().filter(|&(_, size)| size >= LEAST_LOADING_BYTES);
        LinkStatus {
            down_limit: gauge.down.limit(),
            up_limit: gauge.up.limit(),
            queue_delay: gauge.queue_delay(),
            is_lossy: self.uplink.loss(self.now, self.frames.loss(self.now)).is_any(),
            coarse_actors: 0,
            loading: large.map(|(done, size)| Loading {
                bytes_done: done as u64,
                bytes_left: (size - done) as u64,
            }),
        }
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
        if let Some(report) = report {
            self.uplink.hear(now, report, self.frames.loss(now));
        }
    }
}
