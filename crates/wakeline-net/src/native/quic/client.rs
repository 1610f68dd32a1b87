//! A client's end of QUIC: an endpoint with one connection. It has no socket or clock.

use std::{net::SocketAddr, time::Instant};

use bytes::{Bytes, BytesMut};
use quinn_proto::{
    ClientConfig, ConnectionError, DatagramEvent, Endpoint, EndpointConfig, Event,
    RandomConnectionIdGenerator,
};

use super::connection::{PacketSink, QuicConnection};

pub(crate) enum ClientEvent {
    Connected,
    Datagram(Bytes),
    Ended(ConnectionError),
}

pub(crate) struct QuicClient {
    endpoint: Endpoint,
    pub(crate) connection: QuicConnection,
}

impl QuicClient {
    /// Gives nothing if no server can have that address.
    pub(crate) fn connect(now: Instant, server: SocketAddr, config: ClientConfig) -> Option<Self> {
        // A connection id goes in every packet, and a socket with one connection needs none.
        let mut ids = EndpointConfig::default();
        ids.cid_generator(|| Box::new(RandomConnectionIdGenerator::new(0)));
        let mut endpoint = Endpoint::new(ids.into(), None, false, None);
        let connection = endpoint.connect(now, config, server, "wakeline").ok()?;
        Some(Self { endpoint, connection: QuicConnection::new(now, connection) })
    }

    pub(crate) fn receive(&mut self, now: Instant, from: SocketAddr, packet: &[u8]) {
        let event =
            self.endpoint.handle(now, from, None, None, BytesMut::from(packet), &mut Vec::new());
        if let Some(DatagramEvent::ConnectionEvent(_, event)) = event {
            self.connection.receive(now, event, packet.len());
        }
    }

    /// Sends what is due, and says when to call again.
    pub(crate) fn flush(&mut self, now: Instant, sink: &mut impl PacketSink) -> Instant {
        if self.connection.due() <= now {
            self.connection.flush(now, &mut self.endpoint, sink);
        }
        self.connection.due()
    }

    pub(crate) fn poll(&mut self) -> Option<ClientEvent> {
        let connection = &mut self.connection.inner;
        if let Some(datagram) = connection.datagrams().recv() {
            return Some(ClientEvent::Datagram(datagram));
        }
        loop {
            match connection.poll()? {
                Event::Connected => return Some(ClientEvent::Connected),
                Event::ConnectionLost { reason } => return Some(ClientEvent::Ended(reason)),
                _ => {}
            }
        }
    }
}
