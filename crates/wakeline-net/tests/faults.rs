//! Checks that a game survives a bad network, with real QUIC between real processes through a proxy on loopback.

mod proxy;

use std::{
    io::{BufRead, BufReader, Read},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use proxy::Proxy;
use wakeline::{Point, Rules, Step, Stick, Wire, sim::Link};
use wakeline_net::{Game, Host, HostConfig};

const MIB: usize = 1 << 20;

#[derive(Wire, Clone, Default)]
struct Walker(#[wire(position)] Point);

/// It counts ticks, so that no frame is empty.
#[derive(Wire, Clone, Default)]
struct Clock(u64);

fn rules() -> Rules<Stick> {
    Rules::new("walk", 1)
        .component(|me: &mut Walker, step: &Step<Stick>| me.0 += step.input().direction())
        .global::<Clock>()
        .referee(|world| world.global_mut::<Clock>().0 += 1)
        .on_join(|world, player| world.spawn_for(player, Walker::default()))
        .on_message(|world, player, message: Vec<u8>| world.send_to(player, &message))
}

#[test]
#[ignore = "the other tests run it as their server"]
fn serve() {
    let host = Host::start(rules(), HostConfig::default().with_listen("127.0.0.1:0")).unwrap();
    println!("invite {}", host.invite().unwrap());
    _ = std::io::stdin().read(&mut [0]);
}

/// A server in a process of its own, which ends with its standard input, and a client that has joined through a proxy.
struct Setup {
    server: Child,
    proxy: Proxy,
    game: Game<Stick>,
}

impl Setup {
    fn new(link: Link) -> Self {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .args(["--exact", "serve", "--ignored", "--nocapture"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let mut lines = BufReader::new(server.stdout.as_mut().unwrap()).lines();
        let invite =
            lines.find_map(|line| Some(line.unwrap().split_once("invite ")?.1.to_owned())).unwrap();
        let (address, key) = invite.split_once('/').unwrap();
        let proxy = Proxy::start(address.parse().unwrap(), link);
        let mut game = wakeline_net::join(rules(), &format!("{}/{key}", proxy.address)).unwrap();
        game.wait_until_joined().unwrap();
        Self { server, proxy, game }
    }

    /// The limit only ends a test that has failed.
    #[track_caller]
    fn play_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            assert!(start.elapsed() < Duration::from_secs(150), "it never happened");
            self.game.frame(Stick::new((start.elapsed().as_secs() % 2) as f32, 1.0)).unwrap();
            thread::sleep(Duration::from_millis(8));
        }
    }

    fn play_until_a_checksum(&mut self) {
        let before = self.game.client().stats().checksums_verified;
        self.play_until(|setup| setup.game.client().stats().checksums_verified > before + 1);
        assert_eq!(self.game.client().stats().desyncs, 0);
    }
}

impl Drop for Setup {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        _ = self.server.wait();
    }
}

/// Ticks are compared with ticks, so a slow machine slows both and the test still holds.
#[test]
fn frames_keep_up_through_loss_a_new_source_port_and_a_mebibyte_each_way() {
    let link = Link::new(Duration::from_millis(150))
        .with_jitter(Duration::from_millis(30))
        .with_loss(0.05);
    let mut setup = Setup::new(link);
    setup.play_until_a_checksum();
    let me = setup.game.client().confirmed().me();
    let message = Vec::from_iter((0..MIB).map(|index| (index % 251) as u8));
    setup.game.client_mut().send(&message).unwrap();
    let mut lags = Vec::new();
    let mut has_moved = false;
    setup.play_until(|Setup { game, proxy, .. }| {
        let client = game.client_mut();
        lags.push(client.view().tick() - client.confirmed().tick());
        if client.stats().bytes_up > MIB as u64 / 2 && !has_moved {
            has_moved = true;
            proxy.change_source_port();
        }
        let Some(echo) = client.take_messages::<Vec<u8>>().pop() else { return false };
        assert!(echo == message);
        true
    });
    setup.play_until_a_checksum();

    lags.sort_unstable();
    let [median, high, highest] = [50, 95, 99].map(|percent| lags[lags.len() * percent / 100]);
    println!(
        "over {} drawn frames the confirmed world was {median} ticks behind the picture; 95%: {high}; 99%: {highest}",
        lags.len()
    );
    assert!(median <= 24 && high <= median + 12);
    assert_eq!(
        (setup.game.client().confirmed().me(), setup.game.client().stats().restarts),
        (me, 0)
    );
}

#[test]
fn a_player_whose_connection_has_timed_out_gets_a_new_one_and_the_same_actor() {
    let mut setup = Setup::new(Link::default());
    setup.play_until_a_checksum();
    let who =
        |game: &Game<Stick>| (game.client().confirmed().player(), game.client().confirmed().me());
    let (before, start) = (who(&setup.game), Instant::now());
    setup.proxy.set_link(Link::default().with_loss(1.0));
    setup.game.client_mut().send(&vec![7_u8]).unwrap();
    // Longer than QUIC keeps a silent connection.
    setup.play_until(|_| start.elapsed() > Duration::from_secs(22));
    assert!(setup.game.client().is_reconnecting());

    setup.proxy.change_source_port();
    setup.proxy.set_link(Link::default());
    setup.play_until_a_checksum();
    assert_eq!(
        (who(&setup.game), setup.game.client_mut().take_messages::<Vec<u8>>()),
        (before, vec![vec![7]])
    );
}
