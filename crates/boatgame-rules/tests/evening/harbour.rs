//! Some players at one dock, and ways to move them about.

use std::time::Duration;

use boatgame_rules::*;
use wakeline::{
    ActorId, Client, Element, PlayerKey, Point, Referee, Server, ServerConfig, Stick,
    sim::{Link, Session},
};

pub const SEED: u64 = 1;

pub struct Harbour {
    pub session: Session<Controls>,
    pub dock: Island,
}

pub fn terrain() -> Terrain {
    Terrain::new(SEED, Generator::Second)
}

pub fn holding(throttle: f32, button: Button) -> Controls {
    let mut controls = Controls { stick: Stick::new(0.0, throttle), ..Controls::default() };
    controls.buttons.update(button);
    controls
}

impl Harbour {
    pub fn new(players: u8) -> Self {
        Self::with(players, Setup::default(), Link::new(Duration::from_millis(150)).with_loss(0.02))
    }

    pub fn with(players: u8, setup: Setup, link: Link) -> Self {
        let server = Server::new(rules(setup), ServerConfig::default().with_seed(SEED)).unwrap();
        let dock = next_stop(&terrain(), Point::ORIGIN, &Cargo::default());
        let mut harbour = Self { session: Session::new(server, link), dock };
        for player in 0..players {
            harbour.join(player);
        }
        harbour
    }

    pub fn join(&mut self, player: u8) -> usize {
        let mut client = Client::new(rules(Setup::default()), &format!("P{player}")).unwrap();
        client.set_key(PlayerKey([player; 16]));
        let index = self.session.join(client);
        self.wait(3.0);
        index
    }

    pub fn wait(&mut self, seconds: f32) {
        self.play(0, Controls::default(), seconds);
    }

    /// A button that is held is pressed only in the first tick.
    pub fn play(&mut self, player: usize, mut controls: Controls, seconds: f32) {
        self.session.run(Duration::from_secs_f32(seconds), |index, _| {
            if index != player {
                return Controls::default();
            }
            let now = controls;
            controls.buttons.update(controls.buttons.down());
            now
        });
    }

    pub fn press(&mut self, player: usize, button: Button) {
        self.play(player, holding(0.0, button), 0.1);
        self.wait(1.1);
    }

    /// Gives the reason, if it is refused.
    pub fn order(&mut self, player: usize, order: Order) -> Option<String> {
        self.session.client_mut(player).send(&order).unwrap();
        self.wait(1.2);
        self.session.client_mut(player).take_messages().pop().map(|Notice(reason)| reason)
    }

    pub fn invite(&mut self, captain: usize, guest: usize) -> Option<String> {
        let boat = self.own(guest);
        let boat = self.world().net_id(boat).unwrap();
        self.order(captain, Order::Invite(boat))
    }

    pub fn enlist(&mut self, captain: usize, guest: usize) {
        assert_eq!([self.invite(captain, guest), self.order(guest, Order::Accept)], [None, None]);
    }

    pub fn world(&mut self) -> &mut Referee<Controls> {
        self.session.server_mut().world_mut()
    }

    /// The server's actor that a player controls.
    pub fn me(&self, player: usize) -> ActorId {
        let player = self.session.client(player).confirmed().player().unwrap();
        self.session.server().world().actor_of(player).unwrap()
    }

    pub fn own(&self, player: usize) -> ActorId {
        own_boat(self.session.server().world(), self.me(player)).unwrap()
    }

    /// An element of a player's boat, as their client has it.
    pub fn seen<T: Element>(&self, player: usize) -> Option<T> {
        let view = self.session.client(player).confirmed();
        view.get::<T>(own_boat(&view, view.me()?)?).cloned()
    }

    pub fn coins(&self, player: usize) -> u32 {
        self.seen::<Purse>(player).unwrap().coins
    }

    pub fn edit<T: Element>(&mut self, player: usize, change: impl FnOnce(&mut T)) {
        let boat = self.own(player);
        change(self.world().get_mut(boat).unwrap());
        self.world().wake(boat);
    }

    pub fn go(&mut self, player: usize, at: Point) {
        self.edit(player, |boat: &mut Boat| *boat = Boat { at, ..Boat::default() });
        self.wait(1.0);
    }

    /// Loads the dock's first offer.
    pub fn load(&mut self, player: usize) -> Contract {
        self.go(player, self.dock.mooring());
        self.press(player, Button::LOAD);
        self.seen::<Cargo>(player).unwrap().0[0]
    }

    pub fn assert_exact(&self) {
        let audit = self.session.audit();
        assert!(audit.mismatches == 0 && audit.states_compared > 0, "{:?}", audit.first_mismatch);
    }
}
