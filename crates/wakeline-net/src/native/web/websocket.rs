//! Carries a browser's datagrams over a WebSocket, where WebTransport fails. Each binary message is a datagram.

use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use bytes::Bytes;
use tokio::{
    sync::{
        Notify,
        mpsc::{self, Sender},
    },
    time::{Instant, timeout_at},
};

use crate::{
    connection::{CRASHED, GOODBYE, WEBSOCKET_CODES},
    native::{
        peer::{
            queue::{Inbound, PeerQueue, Permit},
            receiver::PeerReceiver,
            sender::{PeerSender, Route},
        },
        quic::config::{IDLE_TIMEOUT_MS, SEND_QUEUE_BYTES},
        wait::FAREWELL_TIMEOUT,
    },
};

const MAX_QUEUED: usize = 256;
/// Places in the queue that datagrams leave free, so that a farewell and a close always fit.
const KEPT_FOR_CLOSING: usize = 2;
const IDLE_TIMEOUT: Duration = Duration::from_millis(IDLE_TIMEOUT_MS as u64);

struct SendQueue {
    messages: Sender<Message>,
    bytes: AtomicUsize,
    evicted: Notify,
}

impl SendQueue {
    fn push(&self, datagram: Bytes) {
        if let Ok(permit) = self.messages.try_reserve() {
            self.bytes.fetch_add(datagram.len(), Ordering::Relaxed);
            permit.send(Message::Binary(datagram));
        }
    }

    fn end(&self, code: u32) {
        _ = self.messages.try_send(Message::Close(Some(CloseFrame {
            code: WEBSOCKET_CODES + code as u16,
            reason: "".into(),
        })));
    }
}

impl PeerSender for SendQueue {
    fn send(&self, datagram: Bytes) {
        if self.messages.capacity() > KEPT_FOR_CLOSING {
            self.push(datagram);
        }
    }

    fn close(&self, farewell: &[u8]) {
        self.push(Bytes::copy_from_slice(farewell));
        self.end(0);
    }

    fn abort(&self) {
        self.end(CRASHED);
    }

    fn evict(&self) {
        self.evicted.notify_one();
    }

    fn room(&self) -> usize {
        SEND_QUEUE_BYTES.saturating_sub(self.bytes.load(Ordering::Relaxed))
    }
}

pub(super) async fn serve(
    mut socket: WebSocket,
    address: SocketAddr,
    queue: PeerQueue,
    permit: Permit,
) {
    let (messages, mut outgoing) = mpsc::channel(MAX_QUEUED);
    let unsent = Arc::new(SendQueue { messages, bytes: 0.into(), evicted: Notify::new() });
    let mut inbound = Inbound::default();
    let route = Route::Direct(unsent.clone());
    let mut receiver = PeerReceiver::open(
        (queue.new_peer(), address),
        route,
        permit,
        Instant::now().into(),
        &mut inbound,
    );
    if !queue.append(&mut inbound) {
        return;
    }
    let mut deadline = Instant::now() + IDLE_TIMEOUT;
    let mut is_closing = false;
    let has_left = loop {
        tokio::select! {
            () = unsent.evicted.notified() => break false,
            Some(message) = outgoing.recv(), if !is_closing => {
                match &message {
                    Message::Binary(bytes) => {
                        let queued = unsent.bytes.fetch_sub(bytes.len(), Ordering::Relaxed);
                        debug_assert!(queued >= bytes.len(), "a datagram is counted before it is queued");
                    }
                    // It reads on until the answer, or the system would reset the connection and lose the farewell.
                    _ => (is_closing, deadline) = (true, deadline.min(Instant::now() + FAREWELL_TIMEOUT)),
                }
                if !matches!(timeout_at(deadline, socket.send(message)).await, Ok(Ok(()))) {
                    break false;
                }
            }
            heard = timeout_at(deadline, socket.recv()) => match heard {
                Ok(Some(Ok(Message::Binary(_)))) if is_closing => {}
                Ok(Some(Ok(Message::Binary(datagram)))) => {
                    deadline = Instant::now() + IDLE_TIMEOUT;
                    receiver.receive(Instant::now().into(), &datagram, &mut inbound);
                    queue.append(&mut inbound);
                }
                // Browsers and proxies send pings, which the socket answers by itself.
                Ok(Some(Ok(Message::Ping(_) | Message::Pong(_)))) => {}
                // Firefox closes the socket of a page that is left before the page can.
                Ok(Some(Ok(Message::Close(Some(close))))) => {
                    break [WEBSOCKET_CODES + GOODBYE as u16, close_code::AWAY].contains(&close.code);
                }
                _ => break false,
            }
        }
    };
    receiver.close(Instant::now().into(), has_left.then_some(&[]), &mut inbound);
    queue.append(&mut inbound);
}
