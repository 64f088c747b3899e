//! A store that is damaged, full, too small or deleted loses nothing unannounced.

use std::fs;
use std::path::Path;

use snugfit_testkit::Rng;

use super::*;

fn keep(store: &dyn Store, output: &str) -> Option<Handle> {
    Outputs::new(store).cap(output, &budget(200), ToolCall::default()).report.handle
}

fn offering(results: &[&str]) -> String {
    request(results, &[tool_definition(Format::OpenAiChat)])
}

fn change(path: &Path, from: &str, to: &str) {
    let mut bytes = fs::read(path).unwrap();
    let start = bytes.windows(from.len()).position(|window| window == from.as_bytes()).unwrap();
    bytes.splice(start..start + from.len(), to.bytes());
    fs::write(path, bytes).unwrap();
}

#[test]
fn a_newer_foreign_or_damaged_file_is_refused_and_left_alone() {
    const VERSION_AT: usize = 63;
    const APPLICATION_AT: usize = 71;
    for (position, words) in
        [(VERSION_AT, "has format 9"), (APPLICATION_AT, "not a snugfit store"), (0, "damaged")]
    {
        let (_directory, store) = store();
        SqliteStore::at(store.path()).check().unwrap();
        let mut bytes = fs::read(store.path()).unwrap();
        bytes[position] = 9;
        fs::write(store.path(), &bytes).unwrap();
        assert!(store.put(at("k"), b"v", WEEK).unwrap_err().to_string().contains(words));
        assert_eq!(fs::read(store.path()).unwrap(), bytes);
        fs::remove_file(store.path()).unwrap();
        assert_eq!(store.put(at("k"), b"v", WEEK), Ok(()));
    }
}

#[test]
fn a_damaged_output_is_never_served_and_the_next_fit_keeps_it_again() {
    let output = log("step", 500);
    let size = |bytes: usize| format!("{bytes} 0 out_");
    for (from, to) in [("step 250".into(), "stop 250".into()), (size(output.len()), size(output.len() - 1))] {
        let (_directory, store) = store();
        let (outputs, handle) =
            (Outputs::new(&store), keep(&SqliteStore::at(store.path()), &output).unwrap());
        change(store.path(), &from, &to);
        assert_eq!(whole(&outputs, handle), None);
        outputs.fit(&offering(&[&output]), &Options::with_budget(1_000)).unwrap();
        assert_eq!(whole(&outputs, handle).as_ref(), Some(&output));
    }
}

#[test]
fn a_damaged_summary_is_never_served() {
    let (_directory, store) = store();
    SqliteStore::at(store.path()).put(at("k"), b"The user said yes.", WEEK).unwrap();
    change(store.path(), "yes", "no!");
    assert_eq!(store.get(at("k")), Ok(None));
}

#[test]
fn after_any_damage_a_read_is_exact_or_fails() {
    let (directory, store) = store();
    let logs: Vec<_> = (0..6).map(|number| log(&format!("log{number}"), 300)).collect();
    // The older half is in the file, and the newer in its write-ahead log.
    logs[..3].iter().for_each(|log| assert!(keep(&SqliteStore::at(store.path()), log).is_some()));
    logs[3..].iter().for_each(|log| assert!(keep(&store, log).is_some()));
    let files = ["", "-wal"].map(|end| (end, fs::read(format!("{}{end}", store.path().display())).unwrap()));
    let (mut exact, mut failed) = (0, 0);
    for seed in 0..200 {
        let (mut rng, mut files) = (Rng::with_seed(seed), files.clone());
        let bytes = &mut files[usize::from(seed % 4 == 0)].1;
        // Most of what SQLite keeps for itself is at either end of a page.
        let page = rng.usize(..bytes.len() / 4096) * 4096;
        match rng.u32(..5) {
            0 => bytes.truncate(rng.usize(..bytes.len())),
            1 => bytes[page..page + 4096].fill(0),
            2 => bytes.copy_within(page..page + 4096, 4096 * rng.usize(..8)),
            3 => bytes[page + rng.usize(..32)] = rng.u8(..),
            _ => (0..4).for_each(|_| bytes[page + rng.usize(3_700..4_096)] = rng.u8(..)),
        }
        let path = directory.path().join(seed.to_string());
        files.iter().for_each(|(end, bytes)| fs::write(format!("{}{end}", path.display()), bytes).unwrap());
        let damaged = SqliteStore::at(path);
        let outputs = Outputs::new(&damaged);
        for log in &logs {
            let mut copy = Vec::new();
            match outputs.copy(Handle::of(log.as_bytes()), &mut copy) {
                Ok(Some(lost)) => {
                    assert!(lost == 0 && copy == log.as_bytes(), "seed {seed}");
                    exact += 1;
                }
                _ => failed += 1,
            }
        }
        if let Some(handle) = keep(&damaged, &logs[0]) {
            assert_eq!(whole(&outputs, handle).as_ref(), Some(&logs[0]), "seed {seed}");
        }
    }
    assert!(exact > 100 && failed > 100, "{exact} exact, {failed} failed");
}

#[test]
fn a_store_that_takes_no_writes_is_still_read() {
    struct Full(SqliteStore);

    impl Store for Full {
        fn put(&self, _: Address<'_>, _: &[u8], _: Duration) -> Result<(), StoreError> {
            Err(StoreError::Full { place: "x".into() })
        }

        fn get(&self, address: Address<'_>) -> Result<Option<Vec<u8>>, StoreError> {
            self.0.get(address)
        }

        fn touch(&self, address: Address<'_>, lifetime: Duration) -> Result<bool, StoreError> {
            self.put(address, b"", lifetime).map(|()| true)
        }
    }

    let ((_directory, store), output) = (store(), log("step", 500));
    let handle = keep(&store, &output).unwrap();
    assert_eq!(whole(&Outputs::new(&Full(store)), handle), Some(output));
}

#[test]
fn outputs_that_push_each_other_out_get_no_handles() {
    let (_directory, store) = store();
    let store = store.with_max_bytes(200_000);
    let logs = ["a", "b", "c", "d"].map(|name| log(name, 4_000));
    let body = offering(&logs.each_ref().map(String::as_str));
    let (fitted, error) = Outputs::new(&store).fit(&body, &Options::with_budget(20_000)).unwrap();
    assert_eq!((error, fitted.body.contains("handle out_")), (Some(StoreError::Crowded), false));
}

#[cfg(unix)]
#[test]
fn a_store_that_is_deleted_while_open_begins_anew() {
    let ((_directory, store), output) = (store(), log("step", 500));
    store.put(at("k"), b"v", WEEK).unwrap();
    fs::remove_dir_all(store.path().parent().unwrap()).unwrap();
    let other = SqliteStore::at(store.path());
    other.put(at("other"), b"v", WEEK).unwrap();
    let handle = keep(&store, &output).unwrap();
    assert_eq!(whole(&Outputs::new(&other), handle), Some(output));
    assert_eq!((store.get(at("k")), store.get(at("other"))), (Ok(None), Ok(Some(b"v".into()))));
}
