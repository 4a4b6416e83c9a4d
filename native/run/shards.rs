//! A build's side of sharding: its share, the receipt that it gathers, and the plan that the goal `plan` gathers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::settings::{Settings, Sharding};
use crate::shard::{PlanFile, Receipt, Shard, Share, SuiteReceipt};
use crate::suite::Suite;

#[derive(Default)]
pub struct Shards {
    /// With the plan file that it was read from.
    share: Option<(Share, Option<PathBuf>)>,
    receipt: Option<Receipt>,
    draft: PlanFile,
}

impl Shards {
    pub fn share(&mut self, suite: &Suite, settings: &Settings) -> Result<Option<Share>, String> {
        // A retry holds only classes of this shard, and an inquiry is about the whole suite.
        let is_whole = suite.is_retry || suite.plans || suite.diagnose.is_some() || suite.explain.is_some();
        let shard = match settings.shard.filter(|_| !is_whole) {
            None => return Ok(None),
            Some(Sharding::Given(shard)) => shard,
            Some(Sharding::Ci) => Shard::of_ci(&suite.variables)?,
        };
        if self.share.is_none() {
            let plan = settings.plan.as_deref().map(PlanFile::read).transpose()?;
            self.share =
                Some((Share { shard, deal: plan.map(|plan| Arc::new(plan.deal(shard.count))) }, settings.plan.clone()));
        }
        match &self.share {
            Some((share, plan)) if share.shard == shard && *plan == settings.plan => Ok(Some(share.clone())),
            _ => Err(format!(
                "{} has another `shard` or `plan` than the suite before it; set them once for the build",
                suite.name
            )),
        }
    }

    pub fn add_receipt(&mut self, share: &Share, suite_key: &str, suite: SuiteReceipt) {
        self.receipt.get_or_insert_with(|| Receipt::new(share)).suites.insert(suite_key.into(), suite);
    }

    /// Adds a suite to the plan and writes that, since no suite knows whether it is the last. Returns the file.
    pub fn extend_plan(
        &mut self,
        settings: &Settings,
        output: &Path,
        add: impl FnOnce(&mut PlanFile),
    ) -> Result<PathBuf, String> {
        add(&mut self.draft);
        let path = settings.plan.clone().unwrap_or_else(|| output.join("plan.toml"));
        self.draft.write(&path).map_err(|error| format!("cannot write the plan {}: {error}", path.display()))?;
        Ok(path)
    }

    /// Returns the shard's folder, if this build was one.
    pub fn write_receipt(&mut self, output: &Path) -> Result<Option<PathBuf>, String> {
        let Some(receipt) = self.receipt.take() else { return Ok(None) };
        let folder = receipt.folder(output);
        receipt.write(output).map_err(|error| format!("cannot write the receipt in {}: {error}", folder.display()))?;
        Ok(Some(folder))
    }
}
