//! Players of any game on the simulated network, whose clients all draw.

use std::time::Duration;

use wakeline::{
    ActorId, Client, Input, PlayerId, Referee, Rules, Server, ServerConfig, View,
    sim::{Link, Session},
};

pub fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

pub struct Party<I> {
    pub session: Session<I>,
    pub inputs: Vec<I>,
}

impl<I: Input> Party<I> {
    /// They join one by one, over a round trip of 100 ms.
    pub fn new(rules: Rules<I>, players: usize) -> Self {
        Self::with_config(rules, players, ServerConfig::default())
    }

    pub fn with_config(rules: Rules<I>, players: usize, config: ServerConfig) -> Self {
        let server = Server::new(rules.clone(), config).unwrap();
        let mut party =
            Self { session: Session::new(server, Link::new(ms(100))), inputs: Vec::new() };
        for _ in 0..players {
            party.session.join(Client::new(rules.clone(), "").unwrap());
            party.inputs.push(I::default());
            party.run(50);
        }
        party.run(1500);
        party
    }

    pub fn tick(&mut self) {
        self.session.tick(|client, _| self.inputs[client].clone());
        for client in 0..self.inputs.len() {
            self.inputs[client].end_tick();
            self.view(client);
        }
    }

    pub fn run(&mut self, milliseconds: u64) {
        self.watch(milliseconds, |_| {});
    }

    /// Calls `look` after each tick.
    pub fn watch(&mut self, milliseconds: u64, mut look: impl FnMut(&mut Self)) {
        let end = self.session.now() + ms(milliseconds);
        while self.session.now() < end {
            self.tick();
            look(self);
        }
    }

    pub fn world(&mut self) -> &mut Referee<I> {
        self.session.server_mut().world_mut()
    }

    pub fn client(&mut self, client: usize) -> &mut Client<I> {
        self.session.client_mut(client)
    }

    pub fn view(&mut self, client: usize) -> View<'_> {
        self.client(client).view()
    }

    pub fn player(&self, client: usize) -> PlayerId {
        self.session.client(client).confirmed().player().unwrap()
    }

    /// The server's handle of a client's first actor.
    pub fn actor(&self, client: usize) -> ActorId {
        self.session.server().world().actor_of(self.player(client)).unwrap()
    }

    /// The handle under which a client draws one of the server's actors.
    pub fn drawn(&mut self, client: usize, actor: ActorId) -> Option<ActorId> {
        let id = self.world().net_id(actor)?;
        self.view(client).resolve(id)
    }

    pub fn sees(&mut self, client: usize, actor: ActorId) -> bool {
        self.drawn(client, actor).is_some()
    }

    /// An element of one of the server's actors, as a client draws it.
    pub fn shown<T: Clone + Send + Sync + 'static>(
        &mut self,
        client: usize,
        actor: ActorId,
    ) -> Option<T> {
        let drawn = self.drawn(client, actor)?;
        self.view(client).get(drawn).cloned()
    }

    #[track_caller]
    pub fn assert_exact(&self) {
        assert!(self.session.audit().actors_compared > 0);
        let seed = self.session.server().world().seed();
        assert_eq!(self.session.audit().first_mismatch, None, "with seed {seed}");
        assert!(
            self.session.clients().all(|client| client.stats().desyncs == 0),
            "with seed {seed}"
        );
        assert!(self.session.clients().all(|client| client.ended().is_none()), "with seed {seed}");
    }
}
