//! Cycles and beats are exact and repeatable, so the benchmark's promises about them are kept here.

mod common;

use std::collections::BTreeMap;
use std::fs;

use common::{in_project, tilewright};
use serde::Deserialize;

#[derive(Deserialize, Debug)]
struct Cell {
    workload: String,
    memory: String,
    cycles: f64,
    read_beats: f64,
    write_beats: f64,
}

fn bench(scheme: &str) -> BTreeMap<(String, String), Cell> {
    let output = tilewright().args(["bench", "benches/workloads.toml", "--json", "--scheme", scheme]).output().unwrap();
    let cells: Vec<Cell> = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    cells.into_iter().map(|cell| ((cell.workload.clone(), cell.memory.clone()), cell)).collect()
}

#[test]
fn the_engine_fills_the_bus_and_moves_no_more_than_the_best_peer() {
    let (double, simplex) = (bench("double"), bench("simplex"));
    for workload in ["copy_1080p", "matrix_blocks"] {
        for memory in ["near", "ddr", "pcie"] {
            let key = (workload.into(), memory.into());
            for cell in [&double[&key], &simplex[&key]] {
                assert!(cell.read_beats.min(cell.write_beats) >= 0.98 * cell.cycles, "{cell:?}");
            }
            assert!(simplex[&key].cycles <= 1.02 * double[&key].cycles, "{key:?}");
        }
    }

    let peers = fs::read_to_string(in_project("benches/peers/cycles.csv")).unwrap();
    let idma =
        Vec::from_iter(peers.lines().map(|line| Vec::from_iter(line.split(','))).filter(|row| row[0] == "idma_axi_64"));
    assert_eq!(idma.len(), double.len());
    for row in idma {
        let ours = &double[&(row[2].into(), row[3].into())];
        let [read_beats, write_beats] = [6, 7].map(|column| row[column].parse::<f64>().unwrap());
        assert!(ours.read_beats <= read_beats && ours.write_beats == write_beats, "{ours:?}");
    }
}
