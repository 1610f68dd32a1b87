//! Keeps the world of a page that plays offline, as text in the browser's storage. `docs/files.md` describes the format.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use boatgame_rules::{
    FlotsamRecord, Generator, Land, PlayerRecord, RaceRecord, Records, SaveQueue, Token,
};
use data_encoding::BASE64;
use miniz_oxide::{deflate::compress_to_vec_zlib, inflate::decompress_to_vec_zlib_with_limit};
use serde::{Deserialize, Serialize};
use wakeline::grid::Cell;

const VERSION: u32 = 2;
const MAX_CHUNK_BYTES: usize = 32 * 1024;
const COMPRESSION_LEVEL: u8 = 6;
const FULL: &str = "The browser's storage is full, so what you dig is not saved.";
const UNSAVED: &str = "The browser does not let this page save, so this game is not kept.";
const ELSEWHERE: &str = "This world is now open in another tab, so this game is no longer saved.";

/// Texts by name, as a browser's local storage has them.
pub trait Shelf {
    fn get(&self, name: &str) -> Option<String>;

    /// Says whether there was room.
    fn set(&mut self, name: &str, text: &str) -> bool;
}

#[derive(Deserialize)]
struct Versions {
    version: u32,
    terrain: u32,
}

/// All but the land, which is larger and changes less often.
#[derive(Serialize, Deserialize)]
struct Main {
    version: u32,
    terrain: u32,
    seed: u64,
    player: Option<PlayerRecord>,
    flotsam: Vec<FlotsamRecord>,
    /// The first format has none.
    #[serde(default)]
    races: Vec<(i32, i32, RaceRecord)>,
}

pub struct StoredWorld<S> {
    pub queue: SaveQueue,
    shelf: S,
    name: String,
    /// Tells this tab from one that opens the world later, and takes it over.
    mark: String,
    main: Main,
    land: BTreeMap<Cell, String>,
    last_batch: u64,
    is_land_unsaved: bool,
}

impl<S: Shelf> StoredWorld<S> {
    /// `seed` is for a new world. One that cannot be read is an error, and is left as it is.
    pub fn open(mut shelf: S, name: &str, seed: u64, mark: String) -> Result<(Self, Records)> {
        let main = match shelf.get(name) {
            Some(text) => read_main(&text)?,
            None => Main {
                version: VERSION,
                terrain: Generator::default().version(),
                seed,
                player: None,
                flotsam: Vec::new(),
                races: Vec::new(),
            },
        };
        let chunks: Vec<(i32, i32, String)> = match shelf.get(&format!("{name}.land")) {
            Some(text) => serde_json::from_str(&text).context("its land is damaged")?,
            None => Vec::new(),
        };
        let land =
            BTreeMap::from_iter(chunks.into_iter().map(|(x, y, text)| (Cell { x, y }, text)));
        let mut records = Records { flotsam: Some(main.flotsam.clone()), ..Records::default() };
        records.players.insert(Token::HOST, main.player.clone());
        records.races.extend(main.races.iter().map(|&(x, y, ref it)| (Cell { x, y }, it.clone())));
        for (&cell, text) in &land {
            let chunk = read_chunk(text)
                .with_context(|| format!("its land at {}, {} is damaged", cell.x, cell.y))?;
            records.land.insert(cell, chunk.into());
        }
        ensure!(shelf.set(&format!("{name}.tab"), &mark), "the browser's storage is full");
        let queue = SaveQueue::default();
        Ok((
            Self {
                queue,
                shelf,
                name: name.into(),
                mark,
                main,
                land,
                last_batch: 0,
                is_land_unsaved: false,
            },
            records,
        ))
    }

    pub fn seed(&self) -> u64 {
        self.main.seed
    }

    pub fn generator(&self) -> Generator {
        Generator::with_version(self.main.terrain).expect("it was checked as the world was opened")
    }

    /// Stores what the server has sealed since the last call. A page has no operator to wait for, so the game goes on
    /// if that fails, and says so.
    pub fn save(&mut self) {
        let (batch, mut changes) = self.queue.take_changes();
        if batch == self.last_batch {
            return;
        }
        self.last_batch = batch;
        if let Some(player) = changes.players.remove(&Token::HOST) {
            self.main.player = player;
        }
        if let Some(flotsam) = changes.flotsam {
            self.main.flotsam = flotsam;
        }
        for (Cell { x, y }, record) in changes.races {
            self.main.races.retain(|it| (it.0, it.1) != (x, y));
            self.main.races.push((x, y, record));
        }
        for (cell, chunk) in changes.land {
            self.land.insert(
                cell,
                BASE64.encode(&compress_to_vec_zlib(&chunk.to_bytes(), COMPRESSION_LEVEL)),
            );
            self.is_land_unsaved = true;
        }
        let warning = self.write().err();
        self.queue.warn(warning);
        self.queue.confirm(batch);
    }

    fn write(&mut self) -> Result<(), &'static str> {
        let name = &self.name;
        if self.shelf.get(&format!("{name}.tab")).is_some_and(|mark| mark != self.mark) {
            return Err(ELSEWHERE);
        }
        if !self.shelf.set(name, &to_json(&self.main)) {
            return Err(UNSAVED);
        }
        if self.is_land_unsaved {
            let chunks =
                Vec::from_iter(self.land.iter().map(|(cell, text)| (cell.x, cell.y, text)));
            self.is_land_unsaved = !self.shelf.set(&format!("{name}.land"), &to_json(&chunks));
        }
        if self.is_land_unsaved { Err(FULL) } else { Ok(()) }
    }
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("records have no maps")
}

fn read_main(text: &str) -> Result<Main> {
    let Versions { version, terrain } = serde_json::from_str(text).context("it is damaged")?;
    let is_known = version <= VERSION && terrain <= Generator::default().version();
    ensure!(is_known, "it is from a newer Boat Game");
    Generator::with_version(terrain).context("it is damaged")?;
    let main: Main = serde_json::from_str(text).context("it is damaged")?;
    let checks = main.player.iter().map(PlayerRecord::check);
    let mut checks = checks.chain(main.flotsam.iter().map(FlotsamRecord::check));
    checks.try_for_each(|check| check.map_err(anyhow::Error::msg)).context("it is damaged")?;
    Ok(Main { version: VERSION, ..main })
}

fn read_chunk(text: &str) -> Option<Land> {
    let packed = BASE64.decode(text.as_bytes()).ok()?;
    Land::from_bytes(&decompress_to_vec_zlib_with_limit(&packed, MAX_CHUNK_BYTES).ok()?)
}

#[cfg(test)]
mod tests {
    use std::{cell::RefCell, rc::Rc, sync::Arc};

    use boatgame_rules::{Controls, Purse, Setup, Spot, Stroke, Terrain, rules};
    use wakeline::{Point, Simulation};

    use super::*;

    /// With the longest text that it takes.
    #[derive(Clone)]
    struct Browser(Rc<RefCell<BTreeMap<String, String>>>, usize);

    impl Shelf for Browser {
        fn get(&self, name: &str) -> Option<String> {
            self.0.borrow().get(name).cloned()
        }

        fn set(&mut self, name: &str, text: &str) -> bool {
            if text.len() <= self.1 {
                self.0.borrow_mut().insert(name.into(), text.into());
            }
            text.len() <= self.1
        }
    }

    struct Tab(StoredWorld<Browser>, Simulation<Controls>);

    impl Tab {
        fn open(browser: &Browser, seed: u64) -> Self {
            let (stored, records) =
                StoredWorld::open(browser.clone(), "world", seed, seed.to_string()).unwrap();
            let setup = Setup {
                load_world: Some(Arc::new(move || records.clone())),
                generator: stored.generator(),
                save_queue: Some(stored.queue.clone()),
                ..Setup::default()
            };
            let mut game = Simulation::new(rules(setup), stored.seed()).unwrap();
            let player = game.join("Ada");
            // As the player of an offline game is.
            let world = game.world_mut();
            world.set_admin(player, true);
            let stranger = world.actor_of(player).unwrap();
            world.destroy(stranger);
            game.send(player, &boatgame_rules::Request::Sail);
            game.tick();
            Self(stored, game)
        }

        fn coins(&mut self) -> &mut u32 {
            let world = self.1.world_mut();
            let boat = world.actor_of(world.players().next().unwrap()).unwrap();
            &mut world.get_mut::<Purse>(boat).unwrap().coins
        }

        fn dig_and_save(&mut self, holes: u8) {
            for hole in 0..holes {
                let generator = self.0.generator();
                let island = Terrain::new(self.0.seed(), generator).nearest_island(Point::ORIGIN);
                let dock = island.dock();
                let centre = island.centre() + (dock.along(-25.0) + dock.outward.perp() * 12.0);
                let at = Spot::new(centre + [f32::from(hole) * 3.0, 0.0], 1.0);
                self.1
                    .world_mut()
                    .edit_ground::<Land>(
                        at.point,
                        Stroke::RADIUS,
                        &Stroke { at, builds: false, generator },
                    )
                    .unwrap();
            }
            for _ in 0..61 {
                self.1.tick();
            }
            self.0.save();
        }

        fn land(&self) -> Vec<Land> {
            let ground = self.1.world().ground::<Land>();
            ground.cells().into_iter().map(|cell| ground.get(cell).unwrap().clone()).collect()
        }
    }

    #[test]
    fn a_world_comes_back_in_a_new_tab_which_takes_it_over() {
        let browser = Browser(Rc::default(), usize::MAX);
        let mut first = Tab::open(&browser, 1);
        *first.coins() = 70;
        first.dig_and_save(2);
        let mut second = Tab::open(&browser, 2);
        assert_eq!((second.0.seed(), *second.coins()), (1, 70));
        assert!(!second.land().is_empty() && second.land() == first.land());

        *first.coins() = 5;
        first.dig_and_save(0);
        assert_eq!(first.0.queue.warning().as_deref(), Some(ELSEWHERE));
        assert_eq!(*Tab::open(&browser, 3).coins(), 70);
    }

    #[test]
    fn land_that_does_not_fit_is_reported_and_the_coins_are_still_kept() {
        let browser = Browser(Rc::default(), 600);
        let mut tab = Tab::open(&browser, 1);
        *tab.coins() = 70;
        tab.dig_and_save(15);
        assert_eq!(tab.0.queue.warning().as_deref(), Some(FULL));
        assert_eq!(*Tab::open(&browser, 2).coins(), 70);
    }

    /// Each released format has its text here, which is never made again.
    #[test]
    fn each_format_opens_and_a_newer_or_damaged_one_is_left_as_it_is() {
        let first = r#"{"version":1,"terrain":1,"seed":7,"flotsam":[],"player":{"name":"Ada","colour":2,
            "boat":{"x":0,"y":0,"z":0,"facing":0},"hull":100,"ashore":null,"health":100,"coins":24,"earned":24,
            "deliveries":1,"motor":0,"hold":0,"cargo":[]}}"#;
        let browser = |text: &str| {
            Browser(Rc::new(BTreeMap::from([("world".into(), text.into())]).into()), usize::MAX)
        };
        let second = r#"{"version":2,"terrain":2,"seed":7,"flotsam":[],"races":[[1,-2,{"name":"Ada","millis":61000}]],
            "player":{"name":"Ada","colour":2,"boat":{"x":0,"y":0,"z":0,"facing":0},"hull":100,"ashore":null,
            "health":100,"coins":24,"earned":24,"deliveries":1,"motor":0,"hold":0,"pump":1,"pennants":0,"carried":null,
            "cargo":[{"to":[1,-2],"goods":0,"fee":90,"age_ticks":0,"load":"chest","storm_tenths":2}],"crew":null,
            "log":{"map":null,"maps":1,"treasures":0,"races":1,"has_crewed":false,"best_times":[[[1,-2],61000]]}}}"#;
        for (text, generator, races) in
            [(first, Generator::First, 0), (second, Generator::Second, 1)]
        {
            let browser = browser(text);
            Tab::open(&browser, 1).dig_and_save(0);
            let mut tab = Tab::open(&browser, 1);
            assert_eq!(
                (*tab.coins(), tab.0.generator(), tab.0.main.races.len()),
                (24, generator, races)
            );
            assert!(browser.get("world").unwrap().starts_with(r#"{"version":2,"#));
        }
        for (from, to, problem) in [
            ("\"version\":1", "\"version\":3", "newer"),
            ("\"terrain\":1", "\"terrain\":0", "damaged"),
            ("\"motor\":0", "\"motor\":9", "`motor`"),
            ("{", "", "damaged"),
        ] {
            let browser = browser(&first.replace(from, to));
            let before = browser.0.borrow().clone();
            let error =
                StoredWorld::open(browser.clone(), "world", 1, String::new()).err().unwrap();
            assert!(format!("{error:#}").contains(problem) && *browser.0.borrow() == before);
        }
    }
}
