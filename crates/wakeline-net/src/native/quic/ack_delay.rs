//! Tells the other end that acknowledgements may be late, so that it does not probe for them.
//!
//! quinn has no setting for QUIC's `max_ack_delay`, so this adds it to the transport parameters on their way to TLS.

use std::{sync::Arc, time::Duration};

use quinn_proto::{
    ConnectError, ConnectionId, Side, VarInt,
    coding::Codec,
    crypto::{ClientConfig, Keys, ServerConfig, Session, UnsupportedVersion},
    transport_parameters::TransportParameters,
};

/// How long an acknowledgement waits for a datagram to ride with. The core sends one at least four times a second.
pub(super) const ACK_HOLD: Duration = Duration::from_millis(300);
/// What the other end is told, with time to spare for a busy thread.
const MAX_ACK_DELAY_MS: u32 = ACK_HOLD.as_millis() as u32 + 50;
/// From RFC 9000, section 18.2.
const MAX_ACK_DELAY_ID: u32 = 0x0b;

pub(super) struct LateAcks<T>(pub(super) Arc<T>);

fn with_ack_delay(parameters: &TransportParameters, reader: Side) -> TransportParameters {
    let mut delay = Vec::new();
    VarInt::from_u32(MAX_ACK_DELAY_MS).encode(&mut delay);
    let mut bytes = Vec::new();
    parameters.write(&mut bytes);
    VarInt::from_u32(MAX_ACK_DELAY_ID).encode(&mut bytes);
    VarInt::from_u32(delay.len() as u32).encode(&mut bytes);
    bytes.extend(delay);
    // It fails only if quinn has begun to name a delay itself, and then its own costs no more than some probes.
    TransportParameters::read(reader, &mut &bytes[..]).unwrap_or(*parameters)
}

impl<T: ClientConfig> ClientConfig for LateAcks<T> {
    fn start_session(
        self: Arc<Self>,
        version: u32,
        server_name: &str,
        parameters: &TransportParameters,
    ) -> Result<Box<dyn Session>, ConnectError> {
        self.0.clone().start_session(
            version,
            server_name,
            &with_ack_delay(parameters, Side::Server),
        )
    }
}

impl<T: ServerConfig> ServerConfig for LateAcks<T> {
    fn initial_keys(&self, version: u32, id: &ConnectionId) -> Result<Keys, UnsupportedVersion> {
        self.0.initial_keys(version, id)
    }

    fn retry_tag(&self, version: u32, id: &ConnectionId, packet: &[u8]) -> [u8; 16] {
        self.0.retry_tag(version, id, packet)
    }

    fn start_session(
        self: Arc<Self>,
        version: u32,
        parameters: &TransportParameters,
    ) -> Box<dyn Session> {
        self.0.clone().start_session(version, &with_ack_delay(parameters, Side::Client))
    }
}
