//! The server of one world. One thread both redeems its tickets and commits its saves, so no player is let in while they
//! are being handed on.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        mpsc::{self, SyncSender},
    },
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use wakeline::{Answer, FileError, PlayerId, Point, Referee, Rules, Stick};
use wakeline_net::{Host, Invite};

use super::{
    Door, agones,
    calls::{Bytes, Commit, Departure, Lease, Open, Redeem, Service},
};
use crate::game::{self, ROAD, WORLDS, Walker};

/// A crash loses at most this much play, while the login service is up.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);
const MAX_JOBS: usize = 256;

/// A world's settings.
#[derive(clap::Args)]
pub struct Options {
    /// Which world it is
    #[arg(value_parser = WORLDS)]
    name: String,
    /// The lobby's invite, as players reach it
    #[arg(long)]
    lobby: Invite,
    /// The port of Agones' sidecar, which is then told that this server is ready and healthy
    #[arg(long, env = "AGONES_SDK_HTTP_PORT")]
    sidecar: Option<u16>,
    #[command(flatten)]
    door: Door,
    #[command(flatten)]
    service: Service,
}

/// An account's actors while they are on their way into the world, or out of it.
#[derive(Default)]
struct Locker {
    actors: Bytes,
    has_passed_gate: bool,
    /// Each login that may yet open it holds a copy.
    logins: Arc<()>,
}

#[derive(Clone, Default)]
struct Lockers(Arc<Mutex<BTreeMap<i64, Locker>>>);

impl Lockers {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<i64, Locker>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

enum Job {
    Admit(Bytes, Answer),
    Save,
}

fn account(world: &Referee<Stick>, player: PlayerId) -> Option<i64> {
    world.account(player)?.parse().ok()
}

fn rules(index: usize, lobby: String, lockers: &Lockers, jobs: SyncSender<Job>) -> Rules<Stick> {
    let ([entering, passing, leaving], saves) = ([(); 3].map(|()| lockers.clone()), jobs.clone());
    game::rules()
        .on_start(move |world| game::found(world, index))
        .admit_later(move |_, applicant, answer| {
            _ = jobs.try_send(Job::Admit(applicant.greeting().unwrap_or_default(), answer));
        })
        .on_join(move |world, player| {
            let mut lockers = entering.lock();
            let locker = lockers.get_mut(&account(world, player)?)?;
            locker.has_passed_gate = false;
            if locker.actors.0.is_empty() {
                world.spawn_for(player, Walker::default());
            } else if let Err(error) = world.load_player(player, &locker.actors.0) {
                world.kick(player, &format!("your walker cannot be loaded: {error}"));
            }
            game::pay_toll(world, player)
        })
        .referee(move |world| {
            for player in Vec::from_iter(world.players()) {
                let (Some(actor), Some(id)) = (world.actor_of(player), account(world, player))
                else {
                    continue;
                };
                if let Some(walker) = world.get_mut::<Walker>(actor).filter(|it| it.at.x() >= ROAD)
                {
                    *walker = Walker { at: Point::default(), trips: walker.trips + 1 };
                    passing.lock().entry(id).or_default().has_passed_gate = true;
                    world
                        .redirect(player, &lobby, &WORLDS[index].to_owned())
                        .expect("both are short");
                }
            }
        })
        .on_leave(move |world, player| {
            // If their walker could not be loaded, what is stored must stay as it is.
            world.actor_of(player)?;
            let actors =
                Bytes(world.save_player(player).expect("a walker and its coins are small"));
            leaving.lock().entry(account(world, player)?).or_default().actors = actors;
            saves.try_send(Job::Save).ok()
        })
}

struct Keeper {
    host: Host<Stick>,
    index: usize,
    service: Service,
    lease: Lease,
    serial: i64,
    lockers: Lockers,
}

/// Prints its invite once it has been saved, and serves until another process takes the world over.
pub fn run(Options { name, lobby, sidecar, door, service }: Options) -> Result<()> {
    let index = WORLDS.iter().position(|&it| it == name).context("there is no such world")?;
    let (lease, Bytes(save)) = service.insist(&Open(name))?;
    let (lockers, (queue, jobs)) = (Lockers::default(), mpsc::sync_channel(MAX_JOBS));
    let config = if save.is_empty() { door.config() } else { door.config().with_save(save) };
    let host = Host::start(rules(index, lobby.to_string(), &lockers, queue), config)?;
    let mut keeper = Keeper { host, index, service, lease, serial: 0, lockers };
    keeper.save()?;
    if let Some(port) = sidecar {
        agones::report_to_sidecar(port);
    }
    println!("{}", keeper.host.invite().expect("it listens"));
    let mut saved = Instant::now();
    loop {
        let wait = SAVE_INTERVAL.checked_sub(saved.elapsed());
        match wait.and_then(|wait| jobs.recv_timeout(wait).ok()) {
            Some(Job::Admit(ticket, answer)) => keeper.admit(ticket, answer),
            Some(Job::Save) | None => {
                keeper.save()?;
                saved = Instant::now();
            }
        }
    }
}

impl Keeper {
    fn admit(&self, ticket: Bytes, answer: Answer) {
        match self.service.call(&Redeem(self.lease.clone(), ticket)) {
            Ok(Ok((account, actors))) => {
                // A locker that is already here is newer than the ledger.
                let new = || Locker { actors, ..Locker::default() };
                let login = self.lockers.lock().entry(account).or_insert_with(new).logins.clone();
                answer.admit(Some(&account.to_string()), login);
            }
            Ok(Err(reason)) => answer.refuse(&reason),
            Err(error) => eprintln!("a login failed: {error:#}"),
        }
    }

    fn save(&mut self) -> Result<()> {
        let mut server = self.host.server();
        // After a panic the world may be half changed.
        if !self.host.is_running() {
            bail!("the rules have panicked");
        }
        let save = match server.save() {
            Err(FileError::Busy) => return Ok(()),
            save => save?,
        };
        let world = server.world();
        let present = Vec::from_iter(world.players().filter_map(|player| account(world, player)));
        let mut departures = Vec::new();
        self.lockers.lock().retain(|&account, locker| {
            if present.contains(&account) {
                return true;
            }
            let is_awaited = Arc::strong_count(&locker.logins) > 1;
            let onward = usize::from(locker.has_passed_gate && !is_awaited);
            let world = WORLDS[(self.index + onward) % WORLDS.len()].into();
            departures.push(Departure { account, actors: locker.actors.clone(), world });
            is_awaited
        });
        drop(server);

        self.serial += 1;
        self.service.insist(&Commit {
            lease: self.lease.clone(),
            serial: self.serial,
            invite: self.host.invite().expect("it listens").to_string(),
            save: Bytes(save.to_bytes()?),
            departures,
        })
    }
}
