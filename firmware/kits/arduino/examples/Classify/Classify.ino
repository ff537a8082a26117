// Tells the cultivar of a wine from 13 measurements, once a second. For a model of your own:
//
//   tinyvote train table.csv --max-bytes 4096 -o model.tvm
//   tinyvote export model.tvm --format c -o model.h
//
// This one was trained on the UCI Wine data (S. Aeberhard and M. Forina, CC BY 4.0).
#include <Tinyvote.h>
#include "model.h"

uint8_t scratch[MODEL_SCRATCH_SIZE];
Tinyvote tinyvote(scratch, sizeof scratch);

void setup() {
  Serial.begin(115200);
  tinyvote.begin(model, model_size);
}

void loop() {
  // In the order of model_columns, and in the table's own units.
  const float readings[] = {14.23, 1.71, 2.43, 15.6, 127, 2.8, 3.06, 0.28, 2.29, 5.64, 1.04, 3.92, 1065};
  if (tinyvote.classify(readings, sizeof readings / sizeof *readings)) {
    Serial.print(tinyvote.label());
    Serial.print(" ");
    Serial.print(int(100 * tinyvote.probability()));
    Serial.println("%");
  } else {
    Serial.println(tinyvote.error());
  }
  delay(1000);
}
