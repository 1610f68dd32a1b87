//! A UDP proxy on loopback for one client, which delays and loses datagrams.

use std::{
    net::{SocketAddr, UdpSocket},
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant},
};

use wakeline::{Random, sim::Link};

struct Settings {
    link: Link,
    /// The socket from which the server hears the client.
    outer: UdpSocket,
}

/// It stops when it is dropped.
pub struct Proxy {
    pub address: SocketAddr,
    settings: Arc<Mutex<Settings>>,
}

fn bind() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_nonblocking(true).unwrap();
    socket
}

impl Proxy {
    pub fn start(server: SocketAddr, link: Link) -> Self {
        let (inner, settings) = (bind(), Arc::new(Mutex::new(Settings { link, outer: bind() })));
        let (address, shared) = (inner.local_addr().unwrap(), Arc::downgrade(&settings));
        let (mut random, mut client, mut buffer, mut in_flight) =
            (Random::new(1), server, [0; 2048], Vec::new());
        thread::spawn(move || {
            while let Some(settings) = shared.upgrade() {
                thread::sleep(Duration::from_millis(1));
                let Settings { link, outer } = &*settings.lock().unwrap();
                for (socket, is_up) in [(&inner, true), (outer, false)] {
                    while let Ok((len, from)) = socket.recv_from(&mut buffer) {
                        client = if is_up { from } else { client };
                        let due = link.trip(&mut random).map(|trip| Instant::now() + trip);
                        in_flight.extend(due.map(|due| (due, is_up, buffer[..len].to_vec())));
                    }
                }
                for (_, is_up, bytes) in
                    in_flight.extract_if(.., |(due, ..)| *due <= Instant::now())
                {
                    _ = if is_up {
                        outer.send_to(&bytes, server)
                    } else {
                        inner.send_to(&bytes, client)
                    };
                }
            }
        });
        Self { address, settings }
    }

    pub fn set_link(&self, link: Link) {
        self.settings.lock().unwrap().link = link;
    }

    /// As when a router forgets its mapping.
    pub fn change_source_port(&self) {
        self.settings.lock().unwrap().outer = bind();
    }
}
