//! Everything that decides a run, so that each library can be given the same.

use wakeline::{
    Client, Input, Rules, Server, ServerConfig,
    grid::Space,
    sim::{Link, Session},
};

use crate::{CELL_SIZE, Pawn, Players, SETTLING_TIME, Traces, Workload};

/// On a worse link clients hardly stay connected, so a run would measure nothing.
const MOST_LOSS: f32 = 0.5;

/// A workload, with all that the command line can change about it.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// What the players do.
    pub workload: Workload,
    /// How many clients play.
    pub players: usize,
    /// How many seconds of virtual time are counted.
    pub seconds: u32,
    /// The seed of the pawns' places, the players' moves and the link's faults.
    pub seed: u64,
    /// The share of packets that are lost each way, in place of the workload's own.
    pub loss: Option<f32>,
    /// Recordings, in place of the generators.
    pub traces: Option<Traces>,
    /// Whether the server records a replay of the time that is counted.
    pub records: bool,
}

impl Scenario {
    /// Ten seconds of a workload as it is defined.
    pub fn new(workload: Workload) -> Self {
        let players = workload.usual_players();
        Self { workload, players, seconds: 10, seed: 1, loss: None, traces: None, records: false }
    }

    /// The link between the server and each client.
    pub fn link(&self) -> Link {
        let link = self.workload.link();
        link.with_loss(self.loss.unwrap_or(link.loss))
    }

    /// How many clients, from the first, simulate and draw all that they see, and are compared with the server.
    pub fn complete_clients(&self) -> usize {
        self.players.min(if self.workload.is_shooter() { 16 } else { 8 })
    }

    /// How many cells wide the world is.
    pub fn cells(&self) -> u32 {
        self.workload.cells(self.players)
    }

    /// The world's grid.
    pub fn space(&self) -> Space {
        Space::new(CELL_SIZE).wrapping(self.cells(), self.cells())
    }

    /// A server, and clients that are about to join it.
    pub(crate) fn session<I: Input>(&self, rules: &Rules<I>) -> Session<I> {
        const VALID: &str = "the workloads' rules are valid";
        let config = ServerConfig::default().with_seed(self.seed).with_max_players(self.players);
        let mut session =
            Session::new(Server::new(rules.clone(), config).expect(VALID), self.link());
        for index in 0..self.players {
            let client = Client::new(rules.clone(), "").expect(VALID);
            session.join(if index < self.complete_clients() { client } else { client.light() });
        }
        session
    }

    /// Runs ticks until all have joined, and then for the settling time.
    pub(crate) fn settle<I: Input>(
        &self,
        session: &mut Session<I>,
        mut tick: impl FnMut(&mut Session<I>),
    ) {
        while !session.clients().all(Client::is_playing) {
            tick(session);
        }
        let end = session.now() + SETTLING_TIME;
        while session.now() < end {
            tick(session);
        }
    }

    /// The people at the controls.
    pub fn people<P: Pawn>(&self) -> Players<P> {
        Players::new(self.workload, self.seed).with_traces(self.traces.clone())
    }
}

/// Reads the value of `--loss`.
pub fn parse_loss(text: &str) -> Result<f32, String> {
    match text.parse() {
        Ok(loss) if (0.0..=MOST_LOSS).contains(&loss) => Ok(loss),
        _ => Err(format!("give a fraction from 0 to {MOST_LOSS}, such as 0.02 for 2%")),
    }
}
