//! What the login service refuses.

use std::time::Duration;

use realm::servers::{
    calls::{Bytes, Commit, Departure, Lease, Login, Open, Redeem},
    ledger::Ledger,
    ticket::LIFETIME,
};
use wakeline::PlayerKey;

const NOW: Duration = Duration::from_secs(1_800_000_000);

fn commit(lease: &Lease, serial: i64, departures: &[(&str, u8)]) -> Commit {
    let departure = |&(world, actors): &(&str, u8)| Departure {
        account: 1,
        actors: Bytes(vec![actors]),
        world: world.into(),
    };
    let (save, departures) =
        (Bytes(vec![serial as u8]), departures.iter().map(departure).collect());
    Commit { lease: lease.clone(), serial, invite: "here".into(), save, departures }
}

fn open(ledger: &mut Ledger, world: &str) -> Lease {
    let (lease, _) = ledger.open(Open(world.into())).unwrap().unwrap();
    ledger.commit(commit(&lease, 1, &[])).unwrap().unwrap();
    lease
}

fn ticket(ledger: &mut Ledger) -> Bytes {
    ledger.login(Login(PlayerKey([1; 16])), NOW).unwrap().unwrap().ticket
}

fn redeem(
    ledger: &mut Ledger,
    lease: &Lease,
    ticket: &Bytes,
    now: Duration,
) -> Result<Vec<u8>, String> {
    ledger.redeem(Redeem(lease.clone(), ticket.clone()), now).unwrap().map(|(_, actors)| actors.0)
}

#[test]
fn a_ticket_that_is_altered_too_old_misplaced_or_used_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ledger");
    let ledger = &mut Ledger::at(&path).unwrap();
    let [north, south] = ["north", "south"].map(|world| open(ledger, world));
    let ticket = ticket(ledger);
    for index in 0..ticket.0.len() {
        let (mut altered, cut) = (ticket.clone(), Bytes(ticket.0[..index].into()));
        altered.0[index] ^= 1;
        for bad in [altered, cut] {
            assert!(redeem(ledger, &north, &bad, NOW).unwrap_err().contains("not valid"));
        }
    }
    let late = NOW + LIFETIME + Duration::from_secs(1);
    assert!(redeem(ledger, &north, &ticket, late).unwrap_err().contains("too old"));
    assert!(redeem(ledger, &south, &ticket, NOW).unwrap_err().contains("another world"));
    assert_eq!(redeem(ledger, &north, &ticket, NOW + LIFETIME), Ok(vec![]));
    let restarted = &mut Ledger::at(&path).unwrap();
    assert!(redeem(restarted, &north, &ticket, NOW).unwrap_err().contains("has been used"));
}

#[test]
fn only_the_latest_process_of_an_accounts_own_world_can_change_it() {
    let folder = tempfile::tempdir().unwrap();
    let ledger = &mut Ledger::at(&folder.path().join("ledger")).unwrap();
    let [stale, north, south] = ["north", "north", "south"].map(|world| open(ledger, world));
    let early = ticket(ledger);
    assert!(redeem(ledger, &stale, &early, NOW).unwrap_err().contains("taken this world over"));
    assert!(ledger.commit(commit(&stale, 2, &[("south", 1)])).unwrap().is_err());

    let handover = commit(&north, 2, &[("south", 2)]);
    ledger.commit(handover.clone()).unwrap().unwrap();
    assert!(redeem(ledger, &north, &early, NOW).unwrap_err().contains("another world"));
    ledger.commit(commit(&south, 2, &[("north", 3)])).unwrap().unwrap();
    ledger.commit(handover).unwrap().unwrap();
    ledger.commit(commit(&south, 3, &[("south", 4)])).unwrap().unwrap();
    let ticket = ticket(ledger);
    assert_eq!(redeem(ledger, &north, &ticket, NOW), Ok(vec![3]));
    assert_eq!(ledger.open(Open("south".into())).unwrap().unwrap().1, Bytes(vec![3]));
}
