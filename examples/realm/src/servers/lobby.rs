//! The server that players first join. It asks the login service where each belongs, and sends them there.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, mpsc},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use wakeline::{Answer, PlayerKey};
use wakeline_net::{Host, Identity};

use super::{
    Door,
    agones::Allocator,
    calls::{Login, Pass, Service, Verdict},
};
use crate::game::rules;

const CLERKS: usize = 16;
const MAX_WAITING: usize = 256;
/// How long a world gets to hand on a player who has gone through its gate. After that they are sent back to it.
const HANDOVER: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(25);

/// The lobby's settings.
#[derive(clap::Args)]
pub struct Options {
    /// The file with the lobby's key, on which every account depends
    #[arg(long)]
    identity: PathBuf,
    #[command(flatten)]
    door: Door,
    #[command(flatten)]
    service: Service,
    #[command(flatten)]
    allocator: Allocator,
}

/// Prints its invite, and serves for ever.
pub fn run(Options { identity, door, service, allocator }: Options) -> Result<()> {
    let (queue, waiting) = mpsc::sync_channel::<(PlayerKey, String, Answer)>(MAX_WAITING);
    let waiting = Arc::new(Mutex::new(waiting));
    for _ in 0..CLERKS {
        let (waiting, service, allocator) = (waiting.clone(), service.clone(), allocator.clone());
        thread::spawn(move || {
            while let Some((key, left, answer)) = waiting.lock().ok().and_then(|it| it.recv().ok())
            {
                match find_pass(&service, &allocator, key, &left) {
                    Ok(Ok(pass)) => answer.admit(None, pass),
                    Ok(Err(reason)) => answer.refuse(&reason),
                    // Dropping the answer asks the player to try again.
                    Err(error) => eprintln!("a login failed: {error:#}"),
                }
            }
        });
    }
    let rules = rules()
        .admit_later(move |_, applicant, answer| match applicant.key() {
            Some(key) => {
                _ = queue.try_send((key, applicant.greeting().unwrap_or_default(), answer))
            }
            None => answer.refuse("your client gave no key"),
        })
        .on_join(|world, player| {
            let Pass { invite, ticket, .. } = world.admission(player)?;
            let (invite, ticket) = (invite.clone(), ticket.clone());
            world.redirect(player, &invite, &ticket).ok()
        });
    let host =
        Host::start(rules, door.config().with_identity(Identity::load_or_create(&identity)?))?;
    println!("{}", host.invite().expect("it listens"));
    while host.is_running() {
        thread::sleep(Duration::from_secs(1));
    }
    bail!("the rules have panicked")
}

/// `left` is the world that the player says they have just left. A lie only makes them wait.
fn find_pass(
    service: &Service,
    allocator: &Allocator,
    key: PlayerKey,
    left: &str,
) -> Result<Verdict<Pass>> {
    let start = Instant::now();
    loop {
        match service.call(&Login(key))? {
            Ok(pass) if pass.world == left && start.elapsed() < HANDOVER => {
                thread::sleep(POLL_INTERVAL)
            }
            Ok(pass) => return allocator.place(pass),
            refusal => return Ok(refusal),
        }
    }
}
