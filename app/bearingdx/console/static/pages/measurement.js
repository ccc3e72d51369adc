// A kept measurement, with its plots.

import { download, forManagers, get } from "../lib/api.js";
import { h, path } from "../lib/dom.js";
import { localTime } from "../lib/format.js";
import { analysis } from "../parts/analysis.js";
import { deleteMeasurementButton, measurementUrl } from "../parts/measure.js";
import { goTo } from "../lib/visit.js";
import { button, heading, link, moment } from "../lib/widgets.js";

export async function measurementPage(_, asset, measured_at) {
  const url = measurementUrl({ asset, measured_at });
  const [answer, before] = await Promise.all([
    get(`${url}/plots`),
    get(path`assets/${asset}/history`, { kept: true, before: measured_at, limit: 1 }),
  ]);
  const [earlier] = before.items;
  const save = () =>
    download(`${url}/recording`, `${asset} ${localTime(measured_at).replaceAll(":", "-")}.npz`);
  return [
    heading(
      [asset, ", ", moment(measured_at)],
      ["A measurement of ", link("assets", asset), "."],
      earlier && h("a.button", { href: path`#/assets/${asset}/${earlier.measured_at}` }, "The one before"),
      button("Save the recording", save),
      forManagers(
        deleteMeasurementButton(answer.diagnosis, () =>
          goTo(path`#/assets/${asset}`, "The measurement is deleted."),
        ),
      ),
    ),
    analysis(answer),
  ];
}
