//! The least that a player can cost a server: bare `sendto` and `recv` on loopback, for 20 packets down and 10 up.
//!
//! It prints the server's microseconds for each player and second. No call waits, and none wakes a thread.

use std::{io, net::UdpSocket, time::Duration};

use cpu_time::ThreadTime;

const PLAYERS: u32 = 1000;
const SECONDS: u32 = 20;
const DOWN: [u8; 200] = [0; 200];
const UP: [u8; 50] = [0; 50];
/// So many packets fit the server's socket before it reads them.
const BURST: usize = 100;

fn main() -> io::Result<()> {
    let bind = || UdpSocket::bind("127.0.0.1:0");
    let server = bind()?;
    let clients = (0..PLAYERS).map(|_| bind()).collect::<io::Result<Vec<_>>>()?;
    let addresses = clients.iter().map(UdpSocket::local_addr).collect::<io::Result<Vec<_>>>()?;
    for socket in clients.iter().chain([&server]) {
        socket.set_nonblocking(true)?;
    }
    let (mut time, mut buffer) = (Duration::ZERO, [0; 1500]);
    for frame in 0..20 * SECONDS {
        let start = ThreadTime::now();
        for address in &addresses {
            server.send_to(&DOWN, address)?;
        }
        time += start.elapsed();
        for client in &clients {
            client.recv(&mut buffer)?;
        }
        for burst in clients.chunks(BURST).filter(|_| frame % 2 == 0) {
            for client in burst {
                client.send_to(&UP, server.local_addr()?)?;
            }
            let start = ThreadTime::now();
            for _ in burst {
                server.recv_from(&mut buffer)?;
            }
            time += start.elapsed();
        }
    }
    println!("{:.1}", time.as_secs_f64() * 1e6 / f64::from(PLAYERS * SECONDS));
    Ok(())
}
