//! A small game that uses every part of the rules.

use std::time::Duration;

use wakeline::{
    ActorId, Client, Input, Interact, PlayerId, PlayerKey, Point, Random, Rules, Server,
    ServerConfig, Step, Stick, Wire,
    input::Buttons,
    sim::{Link, Session},
};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Tag: u8 { const LOCAL = 1; const MARKED = 2; const SELECTED = 4; }
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Button: u8 { const FIRE = 1; }
}

#[derive(Wire, Input, Clone, Debug, Default)]
pub struct Controls {
    pub stick: Stick,
    pub buttons: Buttons<Button>,
}

#[derive(Wire, Clone, Debug, Default, PartialEq)]
pub struct Puck {
    #[wire(position)]
    pub at: Point,
    pub shots: u32,
}

#[derive(Wire, Clone, Debug, PartialEq)]
pub struct Rock(#[wire(position)] pub Point);

#[derive(Wire, Clone, Debug, PartialEq)]
pub struct Cargo(pub Vec<u8>);

#[derive(Wire, Clone, Debug, Default, PartialEq)]
pub struct Wind(#[wire(range = -4.0..=4.0, step = 0.01)] pub f32);

#[derive(Wire, Clone, Debug, PartialEq)]
pub struct Shout(pub u32);

pub const SPEED: f32 = 12.0;

pub fn slide(puck: &mut Puck, step: &Step<Controls>) {
    let [x, y] = step.input().stick.direction().map(|axis| axis * SPEED);
    let drag = if step.tags::<Tag>().contains(Tag::MARKED) || step.get::<Cargo>().is_some() {
        0.5
    } else {
        1.0
    };
    puck.at += [x + step.global::<Wind>().0, y].map(|speed| speed * drag * step.dt());
    puck.shots += u32::from(step.input().buttons.pressed().contains(Button::FIRE));
}

fn shove(world: &mut Interact<Controls>) {
    for pair in world.pairs::<Puck>(2.0) {
        let [a, b] = world.get_many_mut::<Puck, 2>([pair.a, pair.b]).unwrap();
        a.at += pair.offset.map(|axis| axis * -0.1);
        b.at += pair.offset.map(|axis| axis * 0.1);
    }
}

/// Players join 5 m apart along the x axis.
pub fn rules_with(step: fn(&mut Puck, &Step<Controls>)) -> Rules<Controls> {
    Rules::new("pucks", 1)
        .tags(Tag::LOCAL | Tag::SELECTED)
        .controlled_tag(Tag::LOCAL)
        .component(step)
        .container::<Rock>()
        .container::<Cargo>()
        .global::<Wind>()
        .message::<Shout>()
        .interact(shove)
        .on_join(|world, player| {
            let at = Point::new(5.0 * world.players().len() as f64, 1.0);
            world.spawn_for(player, Puck { at, shots: 0 })
        })
}

pub fn rules() -> Rules<Controls> {
    rules_with(slide)
}

pub fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

pub fn clean_link() -> Link {
    Link::new(ms(100))
}

pub fn bad_link() -> Link {
    Link::new(ms(150)).with_jitter(ms(30)).with_loss(0.05)
}

pub fn stick(x: f32, y: f32) -> Controls {
    Controls { stick: Stick::new(x, y), ..Controls::default() }
}

pub fn key_of(client: usize) -> PlayerKey {
    PlayerKey((client as u128).to_le_bytes())
}

pub struct Table {
    pub session: Session<Controls>,
    pub inputs: Vec<Controls>,
    pub random: Random,
    rules: Rules<Controls>,
}

impl Table {
    /// A game in which `players` have joined one by one, and have their clocks.
    pub fn new(rules: Rules<Controls>, link: Link, players: usize, seed: u64) -> Self {
        Self::with_config(rules, link, players, ServerConfig::default().with_seed(seed))
    }

    pub fn with_config(
        rules: Rules<Controls>,
        link: Link,
        players: usize,
        config: ServerConfig,
    ) -> Self {
        let (seed, server) = (config.seed, Server::new(rules.clone(), config).unwrap());
        let mut table = Self {
            session: Session::new(server, link),
            inputs: Vec::new(),
            random: Random::new(seed),
            rules,
        };
        for _ in 0..players {
            let client = table.join();
            table.run_until(ms(10_000), |table| table.session.client(client).is_playing());
        }
        table.run(ms(1000));
        table
    }

    pub fn join(&mut self) -> usize {
        self.join_with(self.rules.clone())
    }

    pub fn join_with(&mut self, rules: Rules<Controls>) -> usize {
        self.inputs.push(Controls::default());
        let client = self.session.join(Client::new(rules, "Tester").unwrap());
        self.session.client_mut(client).set_key(key_of(client));
        client
    }

    pub fn player(&mut self, client: usize) -> PlayerId {
        self.session.client(client).confirmed().player().unwrap()
    }

    pub fn tick(&mut self) {
        self.session.tick(|client, _| self.inputs[client].clone());
        self.inputs.iter_mut().for_each(Input::end_tick);
    }

    pub fn run(&mut self, duration: Duration) {
        self.run_each(duration, |_| {});
    }

    pub fn run_each(&mut self, duration: Duration, mut before_tick: impl FnMut(&mut Self)) {
        let end = self.session.now() + duration;
        while self.session.now() < end {
            before_tick(self);
            self.tick();
        }
    }

    #[track_caller]
    pub fn run_until(&mut self, limit: Duration, mut is_done: impl FnMut(&mut Self) -> bool) {
        let end = self.session.now() + limit;
        while !is_done(self) {
            assert!(self.session.now() < end, "it did not happen within {limit:?}");
            self.tick();
        }
    }

    /// Each player takes a new stick position about twice a second.
    pub fn wander(&mut self) {
        for input in &mut self.inputs {
            if self.random.chance(1.0 / 30.0) {
                input.stick = Stick::from_byte(self.random.bits() as u8);
            }
        }
    }

    pub fn world(&mut self) -> &mut wakeline::Referee<Controls> {
        self.session.server_mut().world_mut()
    }

    /// The server's handle of a client's actor.
    pub fn actor(&mut self, client: usize) -> ActorId {
        let player = self.player(client);
        self.world().actor_of(player).unwrap()
    }

    pub fn puck(&mut self, client: usize) -> &mut Puck {
        let actor = self.actor(client);
        self.world().get_mut(actor).unwrap()
    }

    /// A client's handle of one of the server's actors.
    pub fn seen_by(&mut self, client: usize, actor: ActorId) -> Option<ActorId> {
        let net_id = self.world().net_id(actor)?;
        self.session.client(client).confirmed().resolve(net_id)
    }

    /// Where a client draws its own actor.
    pub fn drawn(&mut self, client: usize) -> Point {
        let view = self.session.client_mut(client).view();
        view.get::<Puck>(view.me().unwrap()).unwrap().at
    }

    #[track_caller]
    pub fn assert_exact(&self) {
        let (audit, seed) = (self.session.audit(), self.session.server().world().seed());
        assert!(audit.states_compared > 0);
        assert_eq!(audit.first_mismatch, None, "with seed {seed}");
        for client in self.session.clients() {
            assert_eq!(client.stats().desyncs, 0, "with seed {seed}");
            assert_ne!(client.ended(), Some(&wakeline::Disconnect::Unreadable), "with seed {seed}");
        }
    }
}
