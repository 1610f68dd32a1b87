//! One browser's WebSocket. Each binary message is a datagram.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use axum::extract::ws::{CloseFrame, Message, WebSocket};
use bytes::Bytes;
use tokio::{
    sync::mpsc::{self, Sender},
    time::{Instant, timeout_at},
};

use crate::{
    line::{CRASHED, GOODBYE, WEBSOCKET_CODES},
    native::{
        inlet::Inlet,
        outlet::Outlet,
        quic::{IDLE_TIMEOUT_MS, SEND_QUEUE_BYTES},
        tick_loop::Door,
    },
};

const MAX_QUEUED: usize = 256;
/// So that a farewell and a close always fit.
const KEPT_FOR_CLOSING: usize = 2;
const IDLE_TIMEOUT: Duration = Duration::from_millis(IDLE_TIMEOUT_MS as u64);

struct Queue {
    messages: Sender<Message>,
    bytes: AtomicUsize,
}

impl Queue {
    fn push(&self, datagram: Bytes) {
        if let Ok(place) = self.messages.try_reserve() {
            self.bytes.fetch_add(datagram.len(), Ordering::Relaxed);
            place.send(Message::Binary(datagram));
        }
    }

    fn end(&self, code: u32) {
        _ = self.messages.try_send(Message::Close(Some(CloseFrame {
            code: WEBSOCKET_CODES + code as u16,
            reason: "".into(),
        })));
    }
}

impl Outlet for Queue {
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

    fn room(&self) -> usize {
        SEND_QUEUE_BYTES.saturating_sub(self.bytes.load(Ordering::Relaxed))
    }
}

pub(super) async fn serve(mut socket: WebSocket, door: Door) -> Option<()> {
    let (messages, mut outgoing) = mpsc::channel(MAX_QUEUED);
    let queue = Arc::new(Queue { messages, bytes: 0.into() });
    let (mut inlet, mut deadline) =
        (Inlet::open(door, queue.clone()).await?, Instant::now() + IDLE_TIMEOUT);
    let mut is_closing = false;
    let is_for_good = loop {
        tokio::select! {
            Some(message) = outgoing.recv(), if !is_closing => {
                match &message {
                    Message::Binary(bytes) => _ = queue.bytes.fetch_sub(bytes.len(), Ordering::Relaxed),
                    // It reads on until the answer, or the system would reset the connection and lose the farewell.
                    _ => is_closing = true,
                }
                if !matches!(timeout_at(deadline, socket.send(message)).await, Ok(Ok(()))) {
                    break false;
                }
            }
            heard = timeout_at(deadline, socket.recv()) => match heard {
                Ok(Some(Ok(Message::Binary(_)))) if is_closing => {}
                Ok(Some(Ok(Message::Binary(datagram)))) => {
                    deadline = Instant::now() + IDLE_TIMEOUT;
                    inlet.take(datagram);
                }
                Ok(Some(Ok(Message::Close(Some(close))))) => break close.code == WEBSOCKET_CODES + GOODBYE as u16,
                // No browser sends anything else unasked.
                _ => break false,
            }
        }
    };
    inlet.close(is_for_good).await;
    Some(())
}
