//! A client's UDP socket and its QUIC connection. The game's own thread sends, and a task receives and runs the timers.

use std::{
    io::{self, ErrorKind},
    net::SocketAddr,
    pin::pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

use bytes::Bytes;
use quinn_proto::{ClientConfig, ConnectionError, Transmit};
use socket2::SockRef;
use tokio::{
    net::UdpSocket,
    sync::Notify,
    time::{sleep_until, timeout},
};

use crate::{
    connection::{Connection, GOODBYE, Transport},
    error::Error,
    native::quic::{
        client::{ClientEvent, QuicClient},
        connection::{PacketSink, QuicConnection},
    },
    native::wait::POLL_INTERVAL,
};

/// QUIC's handshake tells the server to send none larger.
const MAX_PACKET_BYTES: usize = 1472;
/// After so many packets the task lets others run.
const MAX_READS: usize = 64;
const GOODBYE_TIMEOUT: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(super) struct ClientSocket(Arc<Shared>);

struct Shared {
    udp: UdpSocket,
    state: Mutex<State>,
    /// Tells the task that it is due before its alarm.
    is_due_sooner: Notify,
}

struct State {
    quic: QuicClient,
    buffer: Vec<u8>,
    alarm: Instant,
}

struct Sink<'a> {
    udp: &'a UdpSocket,
    buffer: &'a mut Vec<u8>,
}

impl PacketSink for Sink<'_> {
    fn buffer(&mut self) -> (&mut Vec<u8>, usize) {
        (self.buffer, 1)
    }

    /// A packet that the system refuses is lost, like any other.
    fn send(&mut self, transmit: &Transmit) {
        _ = SockRef::from(self.udp)
            .send_to(&self.buffer[..transmit.size], &transmit.destination.into());
        self.buffer.clear();
    }
}

impl State {
    fn flush(&mut self, now: Instant, udp: &UdpSocket) -> Instant {
        self.quic.flush(now, &mut Sink { udp, buffer: &mut self.buffer })
    }
}

impl ClientSocket {
    /// Gives nothing if no server can have that address.
    pub(super) fn open(server: SocketAddr, config: ClientConfig) -> Result<Option<Self>, Error> {
        let bind = || -> io::Result<UdpSocket> {
            let any: SocketAddr =
                if server.is_ipv6() { ([0_u16; 8], 0).into() } else { ([0_u8; 4], 0).into() };
            let udp = std::net::UdpSocket::bind(any)?;
            udp.set_nonblocking(true)?;
            UdpSocket::from_std(udp)
        };
        let (udp, now) = (bind().map_err(Error::system)?, Instant::now());
        Ok(QuicClient::connect(now, server, config).map(|quic| {
            let state = Mutex::new(State { quic, buffer: Vec::new(), alarm: now });
            Self(Arc::new(Shared { udp, state, is_due_sooner: Notify::new() }))
        }))
    }

    pub(super) async fn handshake(&self) -> Result<(), ConnectionError> {
        self.run_until(|_, event| match event {
            ClientEvent::Connected => Some(Ok(())),
            ClientEvent::Datagram(_) => None,
            ClientEvent::Ended(cause) => Some(Err(cause)),
        })
        .await
    }

    /// Passes datagrams on while the connection lasts, and says why it ended.
    pub(super) async fn play(&self, mut pass_on: impl FnMut(Instant, Bytes)) -> ConnectionError {
        self.run_until(|at, event| {
            match event {
                ClientEvent::Connected => {}
                ClientEvent::Datagram(datagram) => pass_on(at, datagram),
                ClientEvent::Ended(cause) => return Some(cause),
            }
            None
        })
        .await
    }

    /// Closes it, and for a moment says so again to a server that has missed it.
    pub(super) async fn linger(&self) {
        let time = self.change(|connection, now| {
            connection.close(now, 0, &[]);
            connection.linger()
        });
        _ = timeout(time, self.play(|_, _| {})).await;
    }

    async fn run_until<T>(&self, mut handle: impl FnMut(Instant, ClientEvent) -> Option<T>) -> T {
        let Shared { udp, is_due_sooner, .. } = &*self.0;
        let mut alarm = pin!(sleep_until(Instant::now().into()));
        let mut sooner = pin!(is_due_sooner.notified());
        loop {
            {
                let mut state = self.state();
                let now = self.read(&mut state.quic);
                let due = state.flush(now, udp);
                while let Some(event) = state.quic.poll() {
                    if let Some(outcome) = handle(now, event) {
                        return outcome;
                    }
                }
                // Each datagram that is sent puts the time off, so the alarm is left to ring early, and not set every time.
                if alarm.is_elapsed() || due < alarm.deadline().into_std() {
                    alarm.as_mut().reset(due.into());
                }
                state.alarm = alarm.deadline().into_std();
            }
            tokio::select! {
                biased;
                _ = std::future::poll_fn(|context| udp.poll_recv_ready(context)) => {}
                () = &mut alarm => {}
                () = &mut sooner => sooner.set(is_due_sooner.notified()),
            }
        }
    }

    /// Gives the time.
    fn read(&self, quic: &mut QuicClient) -> Instant {
        let (now, mut packet) = (Instant::now(), [0; MAX_PACKET_BYTES]);
        for _ in 0..MAX_READS {
            match self.0.udp.try_recv_from(&mut packet) {
                Ok((len, from)) => quic.receive(now, from, &packet[..len]),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                // Other errors are about one packet, such as Windows's report of a closed port.
                Err(_) => {}
            }
        }
        now
    }

    /// Changes the connection, and sends what comes of it before it returns.
    fn change<R>(&self, change: impl FnOnce(&mut QuicConnection, Instant) -> R) -> R {
        let mut state = self.state();
        let now = Instant::now();
        let result = change(&mut state.quic.connection, now);
        if state.flush(now, &self.0.udp) < state.alarm {
            self.0.is_due_sooner.notify_one();
        }
        result
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Connection for ClientSocket {
    fn send(&self, datagram: Bytes) {
        self.change(|connection, now| connection.queue(now, datagram));
    }

    fn leave(&self, goodbye: &[u8]) {
        self.change(|connection, now| connection.close(now, GOODBYE, goodbye));
        // QUIC paces a close behind a burst of datagrams, and the program may be about to exit.
        let since = Instant::now();
        while self.change(|connection, now| {
            connection.hurry(now);
            connection.is_blocked()
        }) && since.elapsed() < GOODBYE_TIMEOUT
        {
            thread::sleep(POLL_INTERVAL);
        }
    }

    fn transport(&self) -> Transport {
        Transport::Quic
    }
}

/// An attempt that is given up frees its place on the server at once.
impl Drop for Shared {
    fn drop(&mut self) {
        let (state, now) =
            (self.state.get_mut().unwrap_or_else(PoisonError::into_inner), Instant::now());
        state.quic.connection.close(now, 0, &[]);
        state.flush(now, &self.udp);
    }
}
