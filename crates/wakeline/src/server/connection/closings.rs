//! Keeps a connection open for a little while after its player has been put out, until the client has the messages
//! that were sent to it. Its farewell waits meanwhile.

use std::{mem, time::Duration};

use super::{Connection, downlink::write_packet};
use crate::{
    ids::{PlayerId, PlayerKey},
    protocol::{
        MIN_DATAGRAM_BYTES,
        channel::{Channel, ChannelPacket},
        disconnect::Disconnect,
        pacer::Space,
        packet::{Down, handshake::Resume},
    },
    server::carrier::{Carrier, PeerId},
    wire::BitWriter,
};

const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// Beyond it the oldest stop waiting.
const MAX_CLOSINGS: usize = 1024;

struct Closing {
    peer: PeerId,
    player: PlayerId,
    login: (u64, Option<PlayerKey>),
    channel: Box<Channel>,
    refused: usize,
    reason: Disconnect,
    deadline: Option<Duration>,
}

/// A connection that waits no longer.
pub(in crate::server) struct Closed {
    pub(in crate::server) peer: PeerId,
    pub(in crate::server) player: PlayerId,
    pub(in crate::server) reason: Disconnect,
    /// How many reliable messages may not have arrived.
    pub(in crate::server) undelivered: usize,
}

#[derive(Default)]
pub(in crate::server) struct Closings(Vec<Closing>);

impl Closings {
    /// Gives the connection back as closed, unless there is something to wait for and a client that may be listening.
    pub(in crate::server) fn begin(
        &mut self,
        connection: &Connection,
        channel: Option<(Box<Channel>, usize)>,
        reason: Disconnect,
    ) -> Option<Closed> {
        let (peer, player) = (connection.peer(), connection.player);
        let Some((channel, refused)) = channel else {
            return Some(Closed { peer, player, reason, undelivered: 0 });
        };
        let is_hopeless = matches!(
            reason,
            Disconnect::Left
                | Disconnect::TimedOut
                | Disconnect::Unreadable
                | Disconnect::Overwhelmed
        );
        let login = (connection.login, connection.key);
        let closing = Closing { peer, player, login, channel, refused, reason, deadline: None };
        if is_hopeless || closing.channel.unacknowledged() == 0 {
            return Some(closing.close());
        }
        self.0.push(closing);
        (self.0.len() > MAX_CLOSINGS).then(|| self.0.remove(0).close())
    }

    pub(in crate::server) fn has(&self, peer: PeerId) -> bool {
        self.0.iter().any(|closing| closing.peer == peer)
    }

    pub(in crate::server) fn receive(
        &mut self,
        now: Duration,
        peer: PeerId,
        packet: &ChannelPacket,
    ) {
        if let Some(closing) = self.0.iter_mut().find(|closing| closing.peer == peer) {
            closing.channel.receive_ack(now, packet);
        }
    }

    /// Follows a client to the peer that it speaks from, if it is one of these, and gives the peer that it was at.
    pub(in crate::server) fn resume(&mut self, peer: PeerId, resume: &Resume) -> Option<PeerId> {
        let closing = self.0.iter_mut().find(|closing| {
            closing.login == (resume.login, resume.key)
                && (resume.key.is_some() || closing.peer == peer)
        })?;
        Some(mem::replace(&mut closing.peer, peer))
    }

    /// Sends what is due, and gives the connections that are done or out of time.
    pub(in crate::server) fn transmit(
        &mut self,
        now: Duration,
        writer: &mut BitWriter,
        carrier: &mut impl Carrier,
    ) -> Vec<Closed> {
        let done = self.0.extract_if(.., |Closing { peer, channel, deadline, .. }| {
            if channel.unacknowledged() == 0 || now > *deadline.get_or_insert(now + LONGEST_WAIT) {
                return true;
            }
            while carrier.room(*peer) >= MIN_DATAGRAM_BYTES
                && let Some(packet) = channel.transmit(now, Space::ANY, true)
            {
                writer.clear();
                write_packet(Down::LastWords, &packet, false, writer);
                carrier.send(*peer, writer.finish());
            }
            false
        });
        done.map(Closing::close).collect()
    }

    pub(in crate::server) fn close_all(&mut self) -> Vec<Closed> {
        self.0.drain(..).map(Closing::close).collect()
    }
}

impl Closing {
    fn close(self) -> Closed {
        let Self { peer, player, reason, .. } = self;
        Closed { peer, player, reason, undelivered: self.channel.unacknowledged() + self.refused }
    }
}
