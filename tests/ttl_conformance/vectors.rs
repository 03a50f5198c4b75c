//! Reads the vectors, whose format `tests/data/ttl/README.md` gives.

use std::path::PathBuf;
use std::{env, fmt, fs};

use serde::de::DeserializeOwned;
use serde_json::Value;
use tilewright_model::Order;

pub struct Case {
    id: String,
    input: Value,
    expected: Value,
}

fn lines(name: &str) -> Vec<Value> {
    let folder = env::var_os("TTL_VECTORS").map_or_else(|| crate::common::in_project("tests/data/ttl"), PathBuf::from);
    let path = folder.join(format!("{name}.jsonl"));
    let text = fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    assert!(!text.trim().is_empty(), "{} has no cases", path.display());
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn cases(name: &str) -> Vec<Case> {
    lines(name)
        .into_iter()
        .map(|line| Case { id: line["id"].to_string(), input: line.clone(), expected: line })
        .collect()
}

/// The cases of one kind in which TTL is wrong, with the right answer as the expected one.
pub fn defects(kind: &str) -> Vec<Case> {
    let lines = lines("ttl-defects");
    for line in &lines {
        assert!(
            ["tiler", "get_tile", "import", "export", "pipeline"].contains(&line["kind"].as_str().unwrap()),
            "no test reads {line}"
        );
    }
    let case = |line: &Value| Case {
        id: format!("{} ({})", line["id"], line["defect"]),
        input: line["input"].clone(),
        expected: line["correct"].clone(),
    };
    lines.iter().filter(|line| line["kind"] == kind).map(case).collect()
}

impl Case {
    fn field<T: DeserializeOwned>(&self, object: &Value, key: &str) -> T {
        T::deserialize(&object[key]).unwrap_or_else(|error| panic!("{self}: {key}: {error}"))
    }

    pub fn has(&self, key: &str) -> bool {
        self.input.get(key).is_some()
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> T {
        self.field(&self.input, key)
    }

    pub fn expected<T: DeserializeOwned>(&self, key: &str) -> T {
        self.field(&self.expected, key)
    }

    pub fn triple(&self, key: &str) -> [u32; 3] {
        self.get(key)
    }

    pub fn order(&self) -> Order {
        match self.get::<String>("order").as_str() {
            "row_major" => Order::ROW_MAJOR,
            "column_major" => Order::COLUMN_MAJOR,
            other => panic!("{self}: no order {other}"),
        }
    }

    pub fn source(&self, bytes: usize) -> Vec<u8> {
        let seed: u32 = self.get("seed");
        (0..bytes as u32).map(|index| (index.wrapping_add(seed).wrapping_mul(2_654_435_761) >> 24) as u8).collect()
    }

    #[track_caller]
    pub fn assert_crc(&self, bytes: &[u8]) {
        assert_eq!(crc32fast::hash(bytes), self.expected::<u32>("crc32"), "{self}");
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.id)
    }
}
