// How often functions were called, where the profile tells.
import assert from 'node:assert/strict';
import { assertSameRows, withViewer } from '../../support/viewer.mjs';

await withViewer('run.html', async (viewer) => {
  await viewer.tab('Bottom-up');
  assertSameRows(await viewer.rows(['name', 'estimated_calls']), [['main', null], ['f', 250], ['g', 750]]);
  await viewer.row('g').getByLabel('Expand').click();
  await viewer.settled();
  assert.deepEqual((await viewer.rows(['name', 'estimated_calls']))[1], ['f', null]);
  await viewer.open('run.html#view=bottom-up&threads=0');
  assert.doesNotMatch(await viewer.table().innerText(), /calls/);
  await viewer.open('diff.html#view=bottom-up');
  assertSameRows(await viewer.rows(['name', 'base_estimated_calls', 'head_estimated_calls']),
    [['main', null, null], ['f', 750, 250], ['g', 250, 750]]);
  await viewer.open('counted.html#view=bottom-up');
  assertSameRows(await viewer.rows(['name', 'calls']), [['main', null], ['f', 2]]);
});
