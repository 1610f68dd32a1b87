//! Checks that a world comes back whole after a restart, a backup, a full disk and a panic, and that a bad one is
//! refused untouched.

use std::{collections::BTreeMap, path::PathBuf, thread, time::Duration};

use boatgame_rules::*;
use tempfile::tempdir;
use wakeline::{
    Client, PlayerKey, Server, ServerConfig,
    sim::{Link, Session},
};
use wakeline_net::{Host, HostConfig};

use super::{saver::Writer, *};

/// A world under play in virtual time.
struct Table {
    session: Session<Controls>,
    writer: Writer,
}

impl Table {
    fn open(folder: &Path) -> Self {
        let World { seed, generator, records, store, .. } = World::open(folder, Some(1)).unwrap();
        let rules =
            rules(Setup { generator, load_world: Some(loader(records)), ..Setup::default() });
        let server = Server::new(rules, ServerConfig::default().with_seed(seed)).unwrap();
        let queue = server.world().resource::<Archive>().queue().clone();
        let writer = Writer { store, queue, unsaved: Records::default(), is_failing: false };
        Self { session: Session::new(server, Link::new(Duration::from_millis(50))), writer }
    }

    fn join(&mut self, key: u8, name: &str) -> usize {
        let mut client = Client::new(rules(Setup::default()), name).unwrap();
        client.set_key(PlayerKey([key; 16]));
        let index = self.session.join(client);
        self.wait();
        index
    }

    fn terrain(&self) -> Terrain {
        Terrain::of(self.session.server().world(), 1)
    }

    fn wait(&mut self) {
        self.session.run(Duration::from_millis(1100), |_, _| Controls::default());
    }

    fn settle(&mut self) -> Result<()> {
        self.wait();
        let outcome = self.writer.save();
        self.wait();
        outcome
    }

    fn seen<T: wakeline::Element>(&mut self, client: usize) -> T {
        let view = self.session.client(client).confirmed();
        view.get::<T>(own_boat(&view, view.me().unwrap()).unwrap()).unwrap().clone()
    }

    /// Has the newest boat load at the first dock, and if `arrives` puts it at that cargo's.
    fn ship(&mut self, client: usize, arrives: bool) {
        let terrain = self.terrain();
        let world = self.session.server_mut().world_mut();
        let home = terrain.nearest_island(wakeline::Point::ORIGIN);
        let boat = world.actor_of(world.players().last().unwrap()).unwrap();
        let to = offers(&terrain, &home, world.get::<Purse>(boat).unwrap().deliveries, 0)[0].to;
        world.get_mut::<Boat>(boat).unwrap().at = home.mooring();
        self.session.client_mut(client).command(&Trade::Load(to)).unwrap();
        self.wait();
        if arrives {
            self.session.server_mut().world_mut().get_mut::<Boat>(boat).unwrap().at =
                terrain.island_in(to).unwrap().mooring();
        }
    }

    fn dig(&mut self, metres: f32) {
        let stroke = stroke(&self.terrain(), metres);
        self.session
            .server_mut()
            .world_mut()
            .edit_ground::<Land>(stroke.at.point, Stroke::RADIUS, &stroke)
            .unwrap();
    }

    fn command(&mut self, line: &str) -> String {
        run_command(self.session.server_mut().world_mut(), line).join("\n")
    }

    fn land(&self) -> Vec<Land> {
        let ground = self.session.server().world().ground::<Land>();
        ground.cells().into_iter().map(|cell| ground.get(cell).unwrap().clone()).collect()
    }
}

/// A stroke on the first island's shore, so many metres along it.
fn stroke(terrain: &Terrain, metres: f32) -> Stroke {
    let island = terrain.nearest_island(wakeline::Point::ORIGIN);
    let dock = island.dock();
    let at = Spot::new(island.centre() + (dock.along(-22.0) + dock.outward.perp() * metres), 1.0);
    Stroke { at, builds: false, generator: terrain.generator() }
}

fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    fs::read_dir(folder)
        .unwrap()
        .map(|it| it.unwrap().path())
        .map(|path| (path.clone(), fs::read(path).unwrap()))
        .collect()
}

const NAME: &str = "x'); DROP TABLE players;--";

/// One player has delivered, one is ashore with cargo, one sank with theirs, and one is banned.
fn play_a_while(folder: &Path) -> Table {
    let mut table = Table::open(folder);
    for (key, arrives) in [(1, true), (2, false), (3, false)] {
        let client = table.join(key, NAME);
        table.ship(client, arrives);
        let dock = table.terrain().nearest_island(wakeline::Point::ORIGIN);
        let world = table.session.server_mut().world_mut();
        let boat = world.actor_of(world.players().last().unwrap()).unwrap();
        match key {
            1 => world.get_mut::<Rig>(boat).unwrap().motor = 2,
            2 => {
                world.get_mut::<Boat>(boat).unwrap().at =
                    dock.centre() + dock.dock().along(Dock::LENGTH + 2.5);
                let mut controls = Controls::default();
                controls.buttons.tap(Button::BOARD);
                table.session.run(Duration::from_millis(100), |index, _| {
                    if index == client {
                        std::mem::take(&mut controls)
                    } else {
                        Controls::default()
                    }
                });
            }
            _ => {
                world.get_mut::<Boat>(boat).unwrap().at = dock.centre() + dock.dock().along(100.0);
                world.get_mut::<Health>(boat).unwrap().points = 0;
                world.wake(boat);
            }
        }
    }
    table.join(4, "Pirate");
    assert_eq!(table.command("ban pirate ramming"), "\"Pirate\" was banned.");
    table.dig(0.0);
    table.settle().unwrap();
    table.settle().unwrap();
    table
}

fn assert_has_that_play(table: &mut Table) {
    assert_eq!(table.session.server().world().iter::<Flotsam>().count(), 1);
    let [rich, ashore, banned, stranger] = [1, 2, 4, 5].map(|key| table.join(key, NAME));
    let purse = table.seen::<Purse>(rich);
    let pay = if table.terrain().generator() == Generator::First { 24 } else { 102 };
    let rig = table.seen::<Rig>(rich);
    assert!(
        purse.deliveries == 1
            && purse.coins == pay
            && rig.motor == 2
            && table.seen::<Cargo>(rich).0.is_empty()
    );
    let dock = moored_at(&table.terrain(), &table.seen(rich)).unwrap();
    assert_eq!(
        (table.seen::<Cargo>(ashore).0[0].to, table.seen::<Purse>(stranger)),
        (dock.region(), Purse::default())
    );
    let view = table.session.client(ashore).confirmed();
    assert!(
        view.get::<Walker>(view.me().unwrap()).unwrap().is_grounded
            && !view.ground::<Land>().cells().is_empty()
    );
    assert_eq!(
        table.session.client(banned).ended().unwrap().to_string(),
        "you are banned from this server"
    );
    assert_eq!(table.session.audit().mismatches, 0);
}

#[test]
fn a_world_and_a_backup_taken_under_play_come_back_whole() {
    let folder = tempdir().unwrap();
    let backup = tempdir().unwrap();
    let first = play_a_while(folder.path());
    back_up(folder.path(), backup.path()).unwrap();
    assert!(
        format!("{:#}", back_up(folder.path(), backup.path()).unwrap_err())
            .contains("already is a world")
    );
    assert_eq!(fs::metadata(folder.path().join(LOG)).unwrap().len(), 0);
    let land = first.land();
    drop(first);
    let keys =
        [&folder, &backup].map(|folder| World::open(folder.path(), None).unwrap().identity.key());
    assert_eq!(keys[0], keys[1]);
    for folder in [folder, backup] {
        let mut table = Table::open(folder.path());
        assert_eq!(table.land(), land);
        assert_has_that_play(&mut table);
        #[cfg(unix)]
        for path in files(folder.path()).into_keys().filter(|path| !path.ends_with(LOCK)) {
            assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o077, 0);
        }
    }
}

/// Each released format has a file here, which is never made again.
#[test]
fn a_world_of_each_format_opens_on_the_same_islands() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join(DATABASE), include_bytes!("../../../tests/fixtures/world-1.db"))
        .unwrap();
    assert_eq!(
        World::open(folder.path(), None).unwrap().identity.key().to_string(),
        "fi17hsgn3l2n3v9ilc88gdr6351qmq0f"
    );
    let mut table = Table::open(folder.path());
    let touched = table.land().iter().flat_map(Land::to_bytes).map(u32::from).sum::<u32>();
    assert_eq!(touched, 8843);
    assert_has_that_play(&mut table);
}

/// A captain has freight, a record and a hand, who has a map and is ashore with a chest.
fn play_an_evening(table: &mut Table) {
    let [ada, bo] = [(11, "Ada"), (12, "Bo")].map(|(key, name)| table.join(key, name));
    let dock = table.terrain().nearest_island(wakeline::Point::ORIGIN);
    let world = table.session.server().world();
    let players = Vec::from_iter(world.players().map(|player| world.actor_of(player).unwrap()));
    let [.., ship, hand] = players[..] else { panic!() };
    let invite = Order::Invite(world.net_id(hand).unwrap());
    let go = |table: &mut Table, at| {
        table.session.server_mut().world_mut().insert(ship, Boat { at, ..Boat::default() });
        table.wait();
    };
    let order = |table: &mut Table, client, order| {
        table.session.client_mut(client).send(&order).unwrap();
        table.wait();
    };
    go(table, dock.mooring());
    order(table, ada, Order::Race);
    (0..10).for_each(|_| table.wait());
    Course::round(&dock).marks().iter().for_each(|&mark| go(table, mark));
    table.settle().unwrap();
    order(table, ada, invite);
    order(table, bo, Order::Accept);
    let world = table.session.server_mut().world_mut();
    let [mut freight, mut chest, _] = open_offers(world, 1, world.tick(), ship).unwrap()[..] else {
        panic!()
    };
    (freight.storm_tenths, chest.load) = (3, Load::Chest);
    world.insert(ship, Cargo(vec![freight]));
    world.insert(ship, Rig { pump: 1, pennants: 2, ..Rig::default() });
    world.get_mut::<Purse>(hand).unwrap().coins = TreasureMap::PRICE;
    order(table, bo, Order::BuyMap);
    go(table, dock.centre() + dock.dock().along(Dock::LENGTH + 2.5));
    let mut controls = Controls::default();
    controls.buttons.tap(Button::BOARD);
    table.session.run(Duration::from_secs(1), |index, _| {
        if index == bo { std::mem::take(&mut controls) } else { Controls::default() }
    });
    let world = table.session.server_mut().world_mut();
    let walker = world.actor_of(world.players().last().unwrap()).unwrap();
    world.insert(walker, Cargo(vec![chest]));
    table.settle().unwrap();
}

fn assert_has_that_evening(table: &mut Table) {
    let [ada, bo] = [(11, "Ada"), (12, "Bo")].map(|(key, name)| table.join(key, name));
    (0..3).for_each(|_| table.wait());
    let course = table.terrain().nearest_island(wakeline::Point::ORIGIN).region();
    let Contract { load, storm_tenths, .. } = table.seen::<Cargo>(ada).0[0];
    assert_eq!((load, storm_tenths), (Load::Freight(3), 3));
    assert_eq!(table.seen::<Rig>(ada), Rig { pump: 1, pennants: 2, ..Rig::default() });
    let best = table.seen::<Logbook>(ada).best_time(course).unwrap();
    let records = tables::read(&table.writer.store.disk.database).unwrap().1.races;
    assert_eq!(records, [(course, RaceRecord { name: "Ada".into(), millis: best })].into());
    let Logbook { map, invitation, .. } = table.seen(bo);
    assert!(map.is_some() && invitation.unwrap().name == "Ada");
    let view = table.session.client(bo).confirmed();
    assert_eq!(view.get::<Cargo>(view.me().unwrap()).unwrap().chests(), 1);
}

#[test]
fn a_world_of_the_first_format_becomes_one_of_the_second_with_its_first_change_and_keeps_its_islands()
 {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join(DATABASE), include_bytes!("../../../tests/fixtures/world-1.db"))
        .unwrap();
    let version = |table: &Table| -> u32 {
        table
            .writer
            .store
            .disk
            .database
            .pragma_query_value(None, "user_version", |row| row.get(0))
            .unwrap()
    };
    let mut table = Table::open(folder.path());
    let land = table.land();
    assert_eq!(version(&table), 1);
    play_an_evening(&mut table);
    drop(table);
    let mut table = Table::open(folder.path());
    assert_eq!(
        (version(&table), table.terrain().generator(), table.land()),
        (2, Generator::First, land)
    );
    assert_has_that_play(&mut table);
    assert_has_that_evening(&mut table);
}

#[test]
fn a_world_of_the_second_format_opens_whole() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join(DATABASE), include_bytes!("../../../tests/fixtures/world-2.db"))
        .unwrap();
    let mut table = Table::open(folder.path());
    assert!(table.terrain().generator() == Generator::Second && !table.land().is_empty());
    assert_has_that_play(&mut table);
    assert_has_that_evening(&mut table);
}

#[test]
fn a_delivery_is_paid_only_once_it_is_saved_and_a_full_disk_harms_no_earlier_save() {
    let folder = tempdir().unwrap();
    let mut table = Table::open(folder.path());
    let ada = table.join(1, "Ada");
    table.ship(ada, true);
    table.wait();
    assert!(table.seen::<Cargo>(ada).0.is_empty() && table.seen::<Purse>(ada).deliveries == 0);
    table.settle().unwrap();
    assert_eq!(table.seen::<Purse>(ada).deliveries, 1);

    let saved = tables::read(&table.writer.store.disk.database).unwrap().1;
    table.writer.store.disk.database.pragma_update(None, "max_page_count", 1).unwrap();
    for step in -30..30 {
        table.dig(step as f32);
    }
    for key in 2..20 {
        table.join(key, "");
    }
    let last = table.join(20, "Bo");
    table.ship(last, true);
    assert!(format!("{:#}", table.settle().unwrap_err()).contains("disk is full"));
    assert!(
        table.seen::<Purse>(last).deliveries == 0
            && tables::read(&table.writer.store.disk.database).unwrap().1 == saved
    );
    assert!(
        table.command("status").contains("cannot be saved")
            && table.command("save").starts_with("Not done")
    );

    table.session.leave(last);
    table.wait();
    let last = table.join(20, "Bo");
    assert_eq!(table.seen::<Purse>(last), Purse::default(), "coming back shows no payment either");

    table.writer.store.disk.database.pragma_update(None, "max_page_count", 10_000).unwrap();
    table.settle().unwrap();
    let told = table.session.client_mut(last).take_messages::<Chat>();
    assert!(told[0].text.contains("cannot be saved") && told[1].text.contains("saved again"));
    assert_eq!(
        (
            table.seen::<Purse>(last).deliveries,
            tables::read(&table.writer.store.disk.database).unwrap().1.land.len()
        ),
        (1, table.land().len())
    );
}

#[test]
fn a_newer_damaged_or_open_world_is_refused_by_name_and_left_untouched() {
    let whole = include_bytes!("../../../tests/fixtures/world-1.db");
    let refuses = |bytes: &[u8], change: &str, seed, why: &str| {
        let folder = tempdir().unwrap();
        fs::write(folder.path().join(DATABASE), bytes).unwrap();
        if !change.is_empty() {
            Connection::open(folder.path().join(DATABASE))
                .unwrap()
                .execute_batch(&format!("PRAGMA journal_mode = WAL; {change}"))
                .unwrap();
        }
        let before = files(folder.path());
        let error = format!("{:#}", World::open(folder.path(), seed).err().unwrap());
        assert!(error.contains(why) && error.contains(folder.path().to_str().unwrap()), "{error}");
        assert!(files(folder.path()) == before, "{error}");
    };
    refuses(whole, "PRAGMA user_version = 3", None, "newer Boat Game, with format version 3");
    refuses(whole, "UPDATE world SET terrain = 3", None, "newer Boat Game, with terrain version 3");
    refuses(whole, "", Some(2), "its seed is 1");
    for (change, why) in [
        ("DROP TABLE bans", "damaged (no such table: bans)"),
        ("PRAGMA application_id = 7", "damaged (it is not a world"),
        (
            "UPDATE land SET layers = x'00' WHERE rowid = 1",
            "`land`, at rowid 1, `layers` of the chunk at",
        ),
        (
            "UPDATE players SET record = json_set(record, '$.motor', 9, '$.name', 'O''Neil')",
            "the `record` of \"O'Neil\", `motor` has 9, and may have at most 4); mend or delete that row",
        ),
        (
            "UPDATE players SET record = json_set(record, '$.boat.x', 'far')",
            "in `record`, boat.x: invalid type",
        ),
        (
            "UPDATE bans SET token = x'01'",
            "`bans`, at rowid 1, `token` is missing, or has the wrong type or size",
        ),
        (
            "UPDATE world SET flotsam = json_set(flotsam, '$[0].contract.storm_tenths', 255)",
            "in `flotsam`, `storm_tenths` has 255",
        ),
        (
            "UPDATE players SET record = json_set(record, '$.cargo[0].load', json('{\"freight\":0}')) WHERE record ->> '$.cargo[0].fee'",
            "`freight` has 0",
        ),
        (
            "UPDATE players SET record = json_set(record, '$.carried', record -> '$.cargo[0]')",
            "`carried` must be a chest",
        ),
        ("UPDATE world SET identity = x'01'", "`identity` is no private key); mend that row"),
    ] {
        refuses(whole, change, None, why);
    }
    for bytes in [&[], &whole[..100], &whole[..whole.len() / 2], &[7; 9000][..]] {
        refuses(bytes, "", None, "damaged");
    }

    let pool = tempdir().unwrap();
    fs::create_dir(pool.path().join("world-1"))
        .and_then(|()| fs::write(pool.path().join("world-1").join(DATABASE), "oops"))
        .unwrap();
    let [first, second] = [(); 2].map(|()| World::open_any(pool.path(), None).unwrap());
    assert!(
        format!("{:#}", World::open(first.store.folder(), None).err().unwrap())
            .contains("already open")
    );
    let key = first.identity.key();
    drop(first);
    assert!(
        key != second.identity.key()
            && key == World::open_any(pool.path(), None).unwrap().identity.key()
    );
}

#[test]
fn a_player_whose_boat_an_admin_took_is_still_saved() {
    let folder = tempdir().unwrap();
    let mut table = Table::open(folder.path());
    let [_, ada] = [2, 1].map(|key| table.join(key, ""));
    let world = table.session.server_mut().world_mut();
    let [admin, victim] = Vec::from_iter(world.players())[..] else { panic!() };
    let boat = world.actor_of(victim);
    world.control(admin, boat);
    table.session.client_mut(ada).send(&Request::Sail).unwrap();
    table.wait();
    table.ship(ada, true);
    table.settle().unwrap();
    drop(table);
    let mut table = Table::open(folder.path());
    let ada = table.join(1, "");
    assert_eq!(table.seen::<Purse>(ada).deliveries, 1);
}

#[test]
fn what_was_sealed_before_the_rules_panicked_is_saved_once_the_host_is_gone() {
    let folder = tempdir().unwrap();
    let World { records, store, .. } = World::open(folder.path(), Some(1)).unwrap();
    let rules = rules(Setup { load_world: Some(loader(records)), ..Setup::default() })
        .on_start(|world| {
            let stroke = stroke(&Terrain::of(world, 1), 0.0);
            world.edit_ground::<Land>(stroke.at.point, Stroke::RADIUS, &stroke).unwrap();
        })
        .referee(|world| {
            assert!(world.tick() < 5, "a fault in the rules");
            world.resource_mut::<Archive>().ask_for_batch();
        });
    let config = HostConfig::default().with_server(ServerConfig::default().with_seed(1));
    let host = Host::start(rules, config).unwrap();
    while host.is_running() {
        thread::sleep(Duration::from_millis(10));
    }
    let queue = host.server().world().resource::<Archive>().queue().clone();
    drop(host);
    Saver::start(store, queue).unwrap().finish().unwrap();
    assert!(!World::open(folder.path(), None).unwrap().records.land.is_empty());
}

#[cfg(unix)]
#[test]
fn a_world_whose_folder_is_changed_under_it_is_kept_whole_and_does_not_end_well() {
    type Mishap = fn(&Path) -> std::io::Result<()>;
    let mishaps: [(Mishap, &str); 5] = [
        (|folder| fs::remove_dir_all(folder), "w-rescued-1"),
        (|folder| fs::rename(folder, folder.with_file_name("moved")), "w-rescued-1"),
        (|folder| fs::write(folder.join(DATABASE), "copied over"), "w-rescued-1"),
        // As a server on another machine does, once a network volume has lost the lock.
        (|folder| fs::write(folder.join(LOCK), "another's mark"), "w-rescued-1"),
        (|folder| fs::remove_file(folder.join(LOCK)), "w"),
    ];
    for (mishap, kept_in) in mishaps {
        let home = tempdir().unwrap();
        let (folder, kept_in) = (home.path().join("w"), home.path().join(kept_in));
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join(DATABASE), include_bytes!("../../../tests/fixtures/world-1.db"))
            .unwrap();
        let mut table = Table::open(&folder);
        // A file's time moves only every few milliseconds.
        thread::sleep(Duration::from_millis(20));
        mishap(&folder).unwrap();
        if kept_in == folder {
            assert!(World::open(&folder, None).err().unwrap().is::<InUse>());
        }
        table.dig(9.0);
        table.settle().unwrap();
        assert_eq!(
            table.command("save").starts_with("Not done: The world's folder was changed"),
            kept_in != folder
        );
        table.dig(20.0);
        table.wait();
        let land = table.land();
        assert!(table.writer.close().unwrap_err().to_string().contains(kept_in.to_str().unwrap()));
        let mut table = Table::open(&kept_in);
        assert_eq!(table.land(), land);
        assert_has_that_play(&mut table);
    }
}

#[test]
fn a_file_that_is_only_touched_is_still_the_worlds() {
    let folder = tempdir().unwrap();
    let mut table = play_a_while(folder.path());
    let file = fs::File::options().write(true).open(folder.path().join(DATABASE)).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    table.dig(9.0);
    table.settle().unwrap();
    table.writer.close().unwrap();
}

#[test]
fn a_save_that_hangs_is_reported() {
    let queue = SaveQueue::default();
    let _heartbeat = saver::watch(queue.clone(), Duration::ZERO).unwrap();
    assert!((0..3000).any(|_| {
        thread::sleep(Duration::from_millis(10));
        queue.warning().is_some()
    }));
}

#[test]
fn a_closed_world_is_backed_up_by_its_folder_or_its_file_without_a_write_beside_it() {
    let home = tempdir().unwrap();
    let folder = home.path().join("w");
    drop(play_a_while(&folder));
    let changed = || fs::metadata(&folder).unwrap().modified().unwrap();
    let before = changed();
    back_up(&folder.join(DATABASE), &home.path().join("copy")).unwrap();
    assert_eq!((changed(), files(&home.path().join("copy")).len()), (before, 1));
    assert_has_that_play(&mut Table::open(&home.path().join("copy").join(DATABASE)));
    let error = World::open(&folder.join(LOCK), None).err().unwrap();
    assert!(format!("{error:#}").contains("that is a file, and a world is a folder"));
}

#[test]
fn a_fleet_skips_only_for_one_worlds_own_trouble_and_keeps_no_log_on_its_volume() {
    let pool = tempdir().unwrap();
    // Root may open any file, so no test can make one that it may not.
    assert!(is_one_worlds_trouble(&files::explained(
        std::io::Error::from(std::io::ErrorKind::PermissionDenied).into()
    )));
    drop(World::open(&pool.path().join("world-1"), Some(1)).unwrap());
    assert!(
        format!("{:#}", World::open_any(pool.path(), Some(2)).err().unwrap())
            .contains("its seed is 1")
    );
    let World { store, .. } = World::open_any(pool.path(), None).unwrap();
    let pragma =
        |name| store.disk.database.pragma_query_value(None, name, |row| row.get(0)).unwrap();
    let [journal, fullfsync]: [rusqlite::types::Value; 2] =
        ["journal_mode", "fullfsync"].map(pragma);
    assert_eq!((journal, fullfsync), ("delete".to_owned().into(), 1.into()));
    back_up(store.folder(), &pool.path().join("copy")).unwrap();
}

#[test]
fn an_absent_player_is_banned_and_an_unnamed_one_keeps_their_number() {
    let folder = tempdir().unwrap();
    let mut table = Table::open(folder.path());
    table.join(1, "Long John");
    let unnamed = table.join(2, "\u{3164}");
    let name = table.seen::<Captain>(unnamed).name;
    table.settle().unwrap();
    drop(table);

    let mut table = Table::open(folder.path());
    assert!(table.command("known john").ends_with(" \"Long John\": 0 coins"));
    assert_eq!(table.command("kick \"long john\""), "Not done: \"Long John\" is not playing");
    assert_eq!(table.command("ban \"long john\" piracy"), "\"Long John\" was banned.");
    let [unnamed, john] = [2, 1].map(|key| table.join(key, ""));
    assert!(name.starts_with("Sailor ") && table.seen::<Captain>(unnamed).name == name);
    assert_eq!(
        table.session.client(john).ended().unwrap().to_string(),
        "you are banned from this server"
    );
}

#[test]
fn a_hosts_boat_follows_them_to_a_server() {
    for is_noted in [true, false] {
        let folder = tempdir().unwrap();
        let mut table = Table::open(folder.path());
        let world = table.session.server_mut().world_mut();
        world
            .resource_mut::<Archive>()
            .set_local_host(is_noted.then(|| Token::of(PlayerKey([1; 16]))));
        let host = table.session.join(Client::new(rules(Setup::default()), "Ada").unwrap());
        table.wait();
        let world = table.session.server_mut().world_mut();
        let player = world.players().next().unwrap();
        world.set_admin(player, true);
        let stranger = world.actor_of(player).unwrap();
        world.destroy(stranger);
        table.session.client_mut(host).send(&Request::Sail).unwrap();
        table.wait();
        table.ship(host, true);
        table.settle().unwrap();
        drop(table);

        let mut table = Table::open(folder.path());
        let [bo, ada] = [(2, "Bo"), (1, "Ada")].map(|(key, name)| table.join(key, name));
        // The first release did not note who hosted.
        if !is_noted {
            assert_eq!(table.seen::<Purse>(ada).deliveries, 0);
            assert!(table.command("host ada").starts_with("\"Ada\" now has the host's boat"));
            table.settle().unwrap();
        }
        assert_eq!([bo, ada].map(|it| table.seen::<Purse>(it).deliveries), [0, 1]);
        drop(table);
        let mut table = Table::open(folder.path());
        let ada = table.join(1, "Ada");
        assert_eq!(table.seen::<Purse>(ada).deliveries, 1);
    }
}
