//! A UDP proxy on loopback for one client, which delays, loses and queues datagrams.

#![allow(dead_code, reason = "each test that shares it uses a part")]

use std::{
    net::{SocketAddr, UdpSocket},
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant},
};

use wakeline::{
    Random,
    sim::{Lane, Link, Load},
};

struct Settings {
    link: Link,
    /// The socket from which the server hears the client.
    outer: UdpSocket,
    /// Down, and up.
    lanes: [Lane; 2],
}

/// It stops when it is dropped.
pub struct Proxy {
    pub address: SocketAddr,
    settings: Arc<Mutex<Settings>>,
    start: Instant,
}

fn bind() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_nonblocking(true).unwrap();
    socket
}

impl Proxy {
    pub fn start(server: SocketAddr, link: Link) -> Self {
        let inner = bind();
        let address = inner.local_addr().unwrap();
        let settings =
            Arc::new(Mutex::new(Settings { link, outer: bind(), lanes: Default::default() }));
        let start = Instant::now();
        let shared = Arc::downgrade(&settings);
        let mut random = Random::new(1);
        let mut client = server;
        let mut buffer = [0; 2048];
        let mut in_flight = Vec::new();
        thread::spawn(move || {
            while let Some(settings) = shared.upgrade() {
                thread::sleep(Duration::from_millis(1));
                let Settings { link, outer, lanes } = &mut *settings.lock().unwrap();
                for (socket, is_up) in [(&inner, true), (&*outer, false)] {
                    while let Ok((len, from)) = socket.recv_from(&mut buffer) {
                        if is_up {
                            client = from;
                        }
                        lanes[usize::from(is_up)].send(
                            start.elapsed(),
                            *link,
                            len,
                            &mut random,
                            |due| in_flight.push((start + due, is_up, buffer[..len].to_vec())),
                        );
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
        Self { address, settings, start }
    }

    /// Down, and up.
    pub fn loads(&self) -> [Load; 2] {
        self.settings.lock().unwrap().lanes.map(|lane| lane.load(self.start.elapsed()))
    }

    pub fn set_link(&self, link: Link) {
        self.settings.lock().unwrap().link = link;
    }

    /// As when a router forgets its mapping.
    pub fn change_source_port(&self) {
        self.settings.lock().unwrap().outer = bind();
    }
}
