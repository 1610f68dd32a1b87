//! Admission that is answered later, lasting identities, and sending a player on.

use std::sync::{Arc, Mutex};

use wakeline::{
    Answer, Client, Disconnect, PlayerKey, Rules, SendError, Server, ServerConfig, Stick, Wire,
    sim::{Link, Session},
};

use crate::{farm::*, party::ms};

#[derive(Wire, Clone, Debug, Default, PartialEq)]
struct Ticket(Vec<u8>);

/// A server whose test answers for each applicant.
struct Desk {
    session: Session<Stick>,
    asked: Arc<Mutex<Vec<(Ticket, Answer)>>>,
}

impl Desk {
    fn new(config: ServerConfig, link: Link) -> Self {
        let asked = Arc::<Mutex<Vec<_>>>::default();
        let queue = asked.clone();
        let rules: Rules<Stick> = rules().admit_later(move |_, applicant, answer| {
            queue.lock().unwrap().push((applicant.greeting().unwrap_or_default(), answer));
        });
        Self { session: Session::new(Server::new(rules, config).unwrap(), link), asked }
    }

    fn run(&mut self, milliseconds: u64) {
        self.session.run(ms(milliseconds), |_, _| Stick::NEUTRAL);
    }

    fn apply(&mut self, key: u8) -> Option<Answer> {
        let mut client = Client::new(rules(), "Anon").unwrap();
        client.set_key(PlayerKey([key; 16]));
        self.session.join(client);
        self.run(500);
        self.asked.lock().unwrap().pop().map(|asked| asked.1)
    }

    fn refusal(&self, client: usize) -> String {
        match self.session.client(client).ended() {
            Some(Disconnect::Refused(reason)) => reason.clone(),
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn an_account_is_the_same_player_from_any_machine_even_on_a_full_server() {
    let mut desk = Desk::new(ServerConfig::default().with_max_players(1), Link::new(ms(100)));
    let answer = desk.apply(1).unwrap();
    desk.run(5000);
    assert!(desk.session.server().world().tick() > 300 && !desk.session.client(0).is_playing());
    answer.with_name("Ada").admit(Some("17"), 250_u32);
    desk.run(3000);
    let player = desk.session.client(0).confirmed().player().unwrap();
    let world = desk.session.server().world();
    assert_eq!(
        (world.name(player), world.account(player), world.admission(player)),
        ("Ada", Some("17"), Some(&250_u32))
    );
    assert!((ms(100)..ms(160)).contains(&world.round_trip(player).unwrap()));

    desk.apply(1).unwrap().admit(Some("18"), ());
    desk.apply(2).unwrap().admit(Some("17"), ());
    desk.run(1000);
    let ends = [0, 1, 2].map(|client| desk.session.client(client).ended().cloned());
    assert_eq!(ends, [Some(Disconnect::Replaced), Some(Disconnect::Full), None]);
    assert_eq!(desk.session.client(2).confirmed().player(), Some(player));
}

#[test]
fn those_who_wait_are_limited_in_number_and_in_time() {
    let config = ServerConfig::default().with_max_applicants(3).with_admission_timeout(ms(4000));
    let mut desk = Desk::new(config, Link::new(ms(100)));
    let [refused, dropped, late] = [0, 1, 2].map(|key| desk.apply(key).unwrap());
    assert!(desk.apply(3).is_none());
    refused.refuse("banned");
    drop(dropped);
    desk.run(4000);
    let data = Arc::new(());
    late.admit(Some("1"), data.clone());
    desk.run(500);
    for (client, reason) in ["banned", "could not check", "in time", "too many"].iter().enumerate()
    {
        assert!(desk.refusal(client).contains(reason), "{}", desk.refusal(client));
    }
    assert_eq!((desk.session.server().world().players().len(), Arc::strong_count(&data)), (0, 1));
}

#[test]
fn a_ticket_of_4_kb_is_asked_about_once_over_a_bad_link() {
    let ticket = Ticket((0..4096_u32).map(|it| (it * 7 % 251) as u8).collect());
    for seed in 0..10 {
        let link = Link::new(ms(200)).with_loss(0.3).with_jitter(ms(80)).with_duplicates(0.3);
        let mut desk = Desk::new(ServerConfig::default().with_seed(seed), link);
        let mut client = Client::new(rules(), "").unwrap();
        client.set_greeting(&ticket).unwrap();
        desk.session.join(client);
        desk.run(6000);
        let asked = std::mem::take(&mut *desk.asked.lock().unwrap());
        let [(greeting, answer)] = <[_; 1]>::try_from(asked).unwrap();
        assert_eq!(greeting, ticket);
        answer.admit(None, ());
        desk.run(3000);
        assert!(desk.session.client(0).is_playing());
    }
}

#[test]
fn a_player_who_is_sent_on_as_they_join_gets_the_address_over_a_bad_link() {
    for seed in 0..10 {
        let lobby = rules().on_join(|world, player| {
            assert_eq!(world.redirect(player, &"x".repeat(513), &()), Err(SendError::TooLarge));
            assert_eq!(
                world.redirect(player, "far", &Ticket(vec![0; 4400])),
                Err(SendError::TooLarge)
            );
            world.redirect(player, "far", &Ticket(vec![9; 4096])).unwrap();
        });
        let server = Server::new(lobby, ServerConfig::default().with_seed(seed)).unwrap();
        let mut session = Session::new(server, Link::new(ms(150)).with_loss(0.15));
        let mut client = Client::new(rules(), "").unwrap();
        client.set_key(PlayerKey([1; 16]));
        session.join(client);
        session.run(ms(8000), |_, _| Stick::NEUTRAL);
        assert_eq!(session.server().world().players().len(), 0);
        let mut client =
            std::mem::replace(session.client_mut(0), Client::new(rules(), "").unwrap());
        // With seed 5 the farewell is lost.

        assert_eq!(
            (client.redirect(), client.ended().is_some()),
            (Some("far"), true),
            "with seed {seed}"
        );

        client.follow_redirect();
        let mut desk = Desk::new(ServerConfig::default(), Link::new(ms(50)));
        desk.session.join(client);
        desk.run(500);
        let (ticket, answer) = desk.asked.lock().unwrap().pop().unwrap();
        assert_eq!(ticket, Ticket(vec![9; 4096]));
        answer.admit(None, ());
        desk.run(1000);
        assert!(desk.session.client_mut(0).view().me().is_some());
        let world = desk.session.server().world();
        assert_eq!(world.key(world.players().next().unwrap()), None);
    }
}
