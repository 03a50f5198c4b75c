//! What is said on standard error along the way.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A job that ends sooner shows no bar.
pub const REFRESH: Duration = Duration::from_millis(250);

pub fn announce_build() {
    eprintln!("Building the simulator for this design; later runs will find it in the cache.");
}

/// Shows each warning once, however many simulators a command starts.
pub fn warn(warning: &str) {
    static SHOWN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SHOWN.lock().is_ok_and(|mut shown| shown.insert(warning.into())) {
        eprintln!("warning: {warning}");
    }
}

/// A bar that appears when it first moves, and leaves nothing behind.
pub fn bar(length: u64, unit: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} {prefix}, {eta} left")
        .expect("the template is valid");
    ProgressBar::new(length).with_style(style).with_prefix(unit).with_finish(ProgressFinish::AndClear)
}

pub fn spinning<R>(message: &'static str, work: impl FnOnce() -> R) -> R {
    let style = ProgressStyle::with_template("{spinner} {msg} {elapsed}").expect("the template is valid");
    let spinner =
        ProgressBar::new_spinner().with_style(style).with_message(message).with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(REFRESH);
    work()
}
