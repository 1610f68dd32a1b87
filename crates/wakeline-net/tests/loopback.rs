//! Hosts and joins games over real QUIC, on loopback only.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use wakeline::{Disconnect, Point, Rules, ServerConfig, Step, Stick, View, Wire};
use wakeline_net::{Error, Game, Host, HostConfig, Identity, Invite, JoinConfig, PlayerSecret};

#[derive(Wire, Clone, Default)]
struct Walker(#[wire(position)] Point);

fn rules(version: u32) -> Rules<Stick> {
    Rules::new("walk", version)
        .component(|me: &mut Walker, step: &Step<Stick>| me.0 += step.input().direction())
        .on_join(|world, player| world.spawn_for(player, Walker::default()))
}

fn host(config: HostConfig) -> Host<Stick> {
    Host::start(rules(1), config.with_listen("127.0.0.1:0")).unwrap()
}

fn join(invite: &str, config: JoinConfig) -> Result<Game<Stick>, Error> {
    let mut game = Game::join(rules(1), &invite.parse()?, config)?;
    game.wait_until_joined().map(|()| game)
}

fn invite(host: &Host<Stick>) -> String {
    host.invite().unwrap().to_string()
}

/// The limit only ends a test that has failed.
#[track_caller]
fn eventually(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(12), "it never happened");
        thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn last_words_arrive_before_a_leave_and_before_a_kick() {
    let rules = || {
        rules(1).resource(Vec::<u8>::new).on_message(|world, player, word: u8| {
            world.resource_mut::<Vec<u8>>().push(word);
            if word == 0 {
                world.send_to(player, &7_u8).unwrap();
                world.kick(player, "Out.");
            }
        })
    };
    let host = Host::start(rules(), HostConfig::default().with_listen("127.0.0.1:0")).unwrap();
    let [mut kicked, mut leaver] =
        [(); 2].map(|()| wakeline_net::join(rules(), &invite(&host)).unwrap());
    kicked.client_mut().send(&0_u8).unwrap();
    eventually(|| kicked.update(Stick::NEUTRAL).is_err());
    assert_eq!(kicked.client().ended(), Some(&Disconnect::Kicked("Out.".into())));
    assert_eq!(kicked.client_mut().take_messages::<u8>(), [7]);
    leaver.wait_until_joined().unwrap();
    leaver.client_mut().send(&1_u8).unwrap();
    drop(leaver);
    eventually(|| host.server().world().players().len() == 0);
    assert_eq!(host.server().world().resource::<Vec<u8>>(), &[0, 1]);
}

#[test]
fn a_host_and_a_guest_see_each_other_move_and_leave() {
    let mut host = wakeline_net::host(rules(1), "127.0.0.1:0").unwrap();
    let mut guest = wakeline_net::join(rules(1), &host.invite().unwrap().to_string()).unwrap();
    let other = |view: View| {
        view.iter::<Walker>()
            .find(|&(actor, _)| Some(actor) != view.me())
            .map(|(_, it)| it.0)
            .unwrap_or_default()
    };
    eventually(|| {
        let (guest_at, host_at) = (
            other(host.frame(Stick::new(1.0, 0.0)).unwrap()),
            other(guest.frame(Stick::new(0.0, 1.0)).unwrap()),
        );
        guest_at.y() > 20.0 && host_at.x() > 20.0 && guest.client().stats().checksums_verified > 0
    });
    assert_eq!(guest.client().stats().desyncs, 0);
    drop(guest);
    eventually(|| host.frame(Stick::NEUTRAL).unwrap().len() == 1);
}

#[test]
fn refusals_and_shutdown_have_their_reasons() {
    let host = host(HostConfig::default().with_server(ServerConfig::default().with_max_players(1)));
    let mut first = join(&invite(&host), JoinConfig::default()).unwrap();
    assert!(matches!(
        join(&invite(&host), JoinConfig::default()),
        Err(Error::Disconnected(Disconnect::Full))
    ));
    let other_build =
        wakeline_net::join(rules(2), &invite(&host)).unwrap().wait_until_joined().unwrap_err();
    assert_eq!(
        other_build.to_string(),
        "the server runs a different build of the game, which differs in the rules' version (1 there); update both to the same one"
    );
    let taken = Host::start(
        rules(1),
        HostConfig::default().with_listen(&host.address().unwrap().to_string()),
    );
    assert!(matches!(taken, Err(Error::PortInUse { .. })));

    drop(host);
    eventually(|| first.update(Stick::NEUTRAL).is_err());
    assert!(matches!(first.frame(Stick::NEUTRAL), Err(Error::Disconnected(Disconnect::ShutDown))));
}

#[test]
fn an_overloaded_host_turns_newcomers_away_until_it_recovers_and_keeps_its_players() {
    let is_slow = Arc::new(AtomicBool::new(false));
    let in_rules = is_slow.clone();
    let slow_rules = rules(1).referee(move |_| {
        if in_rules.load(Ordering::Relaxed) {
            thread::sleep(Duration::from_millis(40));
        }
    });
    let host = Host::start(slow_rules, HostConfig::default().with_listen("127.0.0.1:0")).unwrap();
    let mut first = join(&invite(&host), JoinConfig::default()).unwrap();
    let mut knock = || {
        first.update(Stick::NEUTRAL).unwrap();
        join(&invite(&host), JoinConfig::default()).err().map(|error| error.to_string())
    };
    is_slow.store(true, Ordering::Relaxed);
    eventually(|| {
        knock().is_some_and(|why| why == "the server is overloaded; try again in a while")
    });
    is_slow.store(false, Ordering::Relaxed);
    eventually(|| knock().is_none());
}

#[test]
fn an_invite_admits_only_the_server_with_its_key() {
    let host = host(HostConfig::default());
    let forged = format!("{}/{}", host.address().unwrap(), Identity::generate().unwrap().key());
    assert!(matches!(join(&forged, JoinConfig::default()), Err(Error::WrongServer { .. })));
    assert_eq!(host.server().world().players().len(), 0);
}

#[test]
fn a_bare_address_is_trusted_once_and_then_held_to_its_key() {
    let folder = tempfile::tempdir().unwrap();
    let (file, host) = (folder.path().join("new/known_servers"), host(HostConfig::default()));
    let (address, config) = (
        format!("localhost:{}", host.address().unwrap().port()),
        JoinConfig::default().with_known_servers(&file),
    );
    let key = invite(&host).split_once('/').unwrap().1.to_owned();
    for _ in 0..2 {
        drop(join(&address, config.clone()).unwrap());
    }
    assert_eq!(fs::read_to_string(&file).unwrap(), format!("{address} {key}\n"));

    // As Notepad would save it, and with no last line end.
    fs::write(
        &file,
        format!("\u{feff}other:1 {key}\r\n{address} {}", Identity::generate().unwrap().key()),
    )
    .unwrap();
    assert!(matches!(join(&address, config.clone()), Err(Error::WrongServer { .. })));
    join(&format!("{address}/{key}"), config.clone()).unwrap();
    join(&address, config.clone()).unwrap();

    fs::write(&file, format!("{address} damaged\n")).unwrap();
    assert!(matches!(join(&address, config), Err(Error::File { .. })));
}

#[test]
fn an_identity_lasts_is_private_and_is_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("new/identity.key");
    assert_eq!(
        Identity::load_or_create(&file).unwrap().key(),
        Identity::load_or_create(&file).unwrap().key()
    );
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::PermissionsExt::mode(&fs::metadata(&file).unwrap().permissions())
            & 0o077,
        0
    );
    fs::write(&file, "damaged").unwrap();
    assert!(Identity::load_or_create(&file).unwrap_err().to_string().contains("not a private key"));
    assert_eq!(fs::read_to_string(&file).unwrap(), "damaged");
}

#[test]
fn addresses_are_read_as_people_write_them() {
    let read = |text: &str| text.parse::<Invite>().map(|invite| invite.to_string()).ok();
    for (text, meaning) in [
        (" Example.org\n", "example.org:4770"),
        ("127.0.0.1:9", "127.0.0.1:9"),
        ("::1", "[::1]:4770"),
        ("[::1]:9", "[::1]:9"),
    ] {
        assert_eq!(read(text).as_deref(), Some(meaning));
    }
    for text in [
        "",
        ":9",
        "a:",
        "a:0",
        "a:65536",
        "a b",
        "a:b:9",
        "[::1",
        "http://a",
        "a/short",
        "a\u{1b}[2J",
    ] {
        assert_eq!(read(text), None, "{text:?}");
    }
}

#[test]
fn a_host_hears_who_joins_and_frees_its_port_when_it_stops() {
    let mut address = String::from("127.0.0.1:0");
    for _ in 0..3 {
        let host = Host::start(rules(1), HostConfig::default().with_listen(&address)).unwrap();
        address = host.address().unwrap().to_string();
        let _guest = join(&invite(&host), JoinConfig::default().with_name("Ada")).unwrap();
        eventually(
            || matches!(host.poll_event(), Some(wakeline::ServerEvent::Joined { name, .. }) if name == "Ada"),
        );
    }
}

#[test]
fn a_panic_in_the_rules_ends_the_guests_games_at_once() {
    let fatal = rules(1)
        .referee(|world| assert!(world.iter::<Walker>().all(|(_, walker)| walker.0.x() < 1.0)));
    let host = Host::start(fatal, HostConfig::default().with_listen("127.0.0.1:0")).unwrap();
    let mut guest = join(&invite(&host), JoinConfig::default()).unwrap();
    eventually(|| matches!(guest.update(Stick::new(1.0, 0.0)), Err(Error::Broken { .. })));
    eventually(|| !host.is_running());
}

#[test]
fn only_the_host_is_an_admin_and_an_added_link_slows_a_real_connection() {
    let mut host = wakeline_net::host(rules(1), "127.0.0.1:0").unwrap();
    let mut guest = join(&host.invite().unwrap().to_string(), JoinConfig::default()).unwrap();
    guest.set_added_link(wakeline::sim::Link::new(Duration::from_millis(300)).with_loss(0.05));
    eventually(|| {
        for game in [&mut host, &mut guest] {
            game.update(Stick::new(1.0, 0.0)).unwrap();
        }
        let stats = guest.client().stats();
        stats.round_trip > Duration::from_millis(250) && stats.checksums_verified > 0
    });
    assert!(host.client().is_admin() && !guest.client().is_admin());
}

#[test]
fn a_second_login_with_the_same_secret_takes_over_and_each_server_gets_a_key_of_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("new/player.key");
    let config = || JoinConfig::default().with_secret(PlayerSecret::load_or_create(&file).unwrap());
    let hosts = [(); 2].map(|()| host(HostConfig::default()));
    let mut games = [0, 0, 1].map(|host| join(&invite(&hosts[host]), config()).unwrap());
    eventually(|| {
        matches!(games[0].update(Stick::NEUTRAL), Err(Error::Disconnected(Disconnect::Replaced)))
    });
    let keys = hosts.each_ref().map(|host| {
        let server = host.server();
        server
            .world()
            .players()
            .map(|player| server.world().key(player).unwrap())
            .collect::<Vec<_>>()
    });
    assert!(keys[0].len() == 1 && keys[1].len() == 1 && keys[0] != keys[1]);

    fs::write(&file, "damaged").unwrap();
    assert!(
        PlayerSecret::load_or_create(&file)
            .unwrap_err()
            .to_string()
            .contains("not a player's secret")
    );
    assert_eq!(fs::read_to_string(&file).unwrap(), "damaged");
}

#[test]
fn each_name_of_loopback_reaches_its_server() {
    let has_ipv6 = std::net::UdpSocket::bind("[::1]:0").is_ok();
    let pairs = [
        ("127.0.0.1", "127.0.0.1"),
        ("127.0.0.1", "localhost"),
        ("localhost", "localhost"),
        ("[::1]", "[::1]"),
    ];
    for (listen, name) in pairs.into_iter().filter(|(listen, _)| has_ipv6 || !listen.contains(':'))
    {
        let host = Host::start(rules(1), HostConfig::default().with_listen(&format!("{listen}:0")))
            .unwrap();
        join(&format!("{name}:{}", host.address().unwrap().port()), JoinConfig::default()).unwrap();
        assert!(host.is_running());
    }
}

#[test]
fn connections_that_say_nothing_keep_nobody_out_and_others_play_on() {
    let host = host(HostConfig::default().with_server(ServerConfig::default().with_max_players(2)));
    let mut player = join(&invite(&host), JoinConfig::default()).unwrap();
    let mut silent = Vec::new();
    // A few at a time, because on a busy machine a crowd of handshakes would time out and free their places.
    for _ in 0..15 {
        // A game that is never updated connects, and sends no hello.
        silent.extend((0..10).map(|_| wakeline_net::join(rules(1), &invite(&host)).unwrap()));
        let newcomer = join(&invite(&host), JoinConfig::default());
        drop(newcomer.expect("silent connections have kept a player out"));
        eventually(|| {
            player.update(Stick::NEUTRAL).unwrap();
            host.server().world().players().len() == 1
        });
    }
    let checksums = player.client().stats().checksums_verified;
    eventually(|| {
        player
            .update(Stick::new(1.0, 0.0))
            .map(|()| player.client().stats().checksums_verified > checksums + 1)
            .unwrap()
    });
    assert_eq!(host.server().world().players().len(), 1);
}

#[test]
fn a_player_is_sent_on_with_a_ticket_to_a_host_that_goes_on_from_a_save() {
    let mut before = wakeline::Simulation::new(rules(1), 1).unwrap();
    before.world_mut().spawn(Walker(Point::new(3.0, 4.0)));
    let save = before.save().unwrap().to_bytes().unwrap();
    let cut = Host::start(rules(1), HostConfig::default().with_save(save[..20].into()));
    assert!(matches!(cut, Err(Error::Save(_))));
    let far = host(HostConfig::default().with_save(save));
    let near = Host::start(rules(1), HostConfig::default()).unwrap();
    let mut game = near.play("Ada").unwrap();
    game.wait_until_joined().unwrap();
    let (player, ticket) = (game.client().confirmed().player().unwrap(), vec![7_u8; 4096]);
    game.host().unwrap().server().world_mut().redirect(player, &invite(&far), &ticket).unwrap();

    eventually(|| game.frame(Stick::NEUTRAL).unwrap().iter::<Walker>().count() == 2);
    assert_eq!(game.invite(), far.invite());
    let (server, player) = (far.server(), game.client().confirmed().player().unwrap());
    assert_eq!(
        (server.world().name(player), server.world().greeting(player)),
        ("Ada", Some(ticket))
    );
    assert_eq!(server.world().address(player).unwrap().ip().to_string(), "127.0.0.1");
}

#[test]
fn a_redirect_in_a_circle_or_to_no_address_ends_the_game_with_a_reason() {
    for (is_circle, reason) in [(true, "16 servers in a row"), (false, "is not a valid address")] {
        let bouncing = rules(1).resource(String::new).on_join(|world, player| {
            world.redirect(player, &world.resource::<String>().clone(), &())
        });
        let host = Host::start(bouncing, HostConfig::default().with_listen("127.0.0.1:0")).unwrap();
        if is_circle {
            *host.server().world_mut().resource_mut() = invite(&host);
        }
        let mut game = wakeline_net::join(rules(1), &invite(&host)).unwrap();
        eventually(|| game.update(Stick::NEUTRAL).is_err_and(|it| it.to_string().contains(reason)));
    }
}

#[test]
fn whoever_takes_the_server_after_a_panic_knows_of_it() {
    let fragile = rules(1).resource(|| false).referee(|world| {
        *world.resource_mut() = true;
        thread::sleep(Duration::from_millis(50));
        panic!("on purpose");
    });
    let host = Host::start(fragile, HostConfig::default()).unwrap();
    eventually(|| {
        let server = host.server();
        assert_eq!(*server.world().resource::<bool>(), !host.is_running());
        !host.is_running()
    });
}
